//! Servers that are full, that step their clocks, or that stand behind a proxy.

use crate::support::*;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::thread;
use std::time::{Duration, Instant};

/// Reads one command, as its words.
fn command(from: &mut impl BufRead) -> io::Result<Vec<String>> {
    let length = |from: &mut dyn BufRead| {
        let mut line = String::new();
        from.read_line(&mut line)?;
        line.get(1..)
            .and_then(|it| it.trim().parse::<usize>().ok())
            .ok_or(io::Error::other("it has hung up"))
    };
    let word = |from: &mut dyn BufRead| {
        let mut word = vec![0; length(from)? + 2];
        from.read_exact(&mut word)?;
        Ok(String::from_utf8_lossy(&word[..word.len() - 2]).into_owned())
    };
    (0..length(from)?).map(|_| word(from)).collect()
}

/// A proxy with the strictness of three hosted services at once. Gives its port.
fn strict_proxy(redis: u16) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let relay = move |client: TcpStream| -> io::Result<()> {
        let mut server = TcpStream::connect(("127.0.0.1", redis))?;
        let (mut answers, mut back) = (server.try_clone()?, client.try_clone()?);
        thread::spawn(move || io::copy(&mut Read::by_ref(&mut answers), &mut back));
        let mut commands = BufReader::new(&client);
        while let Ok(mut words) = command(&mut commands) {
            if words[0] == "CLIENT" || words.len() > 3999 {
                break;
            }
            if words[0].starts_with("EVAL") && !words[3].contains('{') {
                words = ["EVAL", "return redis.error_reply('CROSSSLOT no')", "0"]
                    .map(String::from)
                    .into();
            }
            let framed: String =
                words.iter().map(|it| format!("${}\r\n{it}\r\n", it.len())).collect();
            server.write_all(format!("*{}\r\n{framed}", words.len()).as_bytes())?;
        }
        client.shutdown(Shutdown::Both)
    };
    thread::spawn(move || {
        listener.incoming().flatten().for_each(|it| _ = thread::spawn(move || relay(it)))
    });
    port
}

#[test]
#[ignore = "needs redis-server"]
fn it_joins_through_a_proxy_for_a_cluster_with_a_thousand_breakers() {
    let redis = Redis::start();
    let fleet = [(); 2].map(|()| {
        Instance::start(
            &redis.url().replace(&redis.port.to_string(), &strict_proxy(redis.port).to_string()),
            "others=1000",
        )
    });
    all_say(&fleet, "status", "Ok");
    assert_eq!(fleet[0].ask("order_open"), "Ok(())");
    come_to_be(&fleet, "forced open");
    assert!(redis.say("KEYS *order*").contains("{test}"));
}

#[test]
#[ignore = "needs redis-server"]
fn a_redis_that_is_full_is_lost_once_and_a_local_reset_then_works() {
    let redis = Redis::start();
    let fleet = [Instance::start(&redis.url(), "")];
    all_say(&fleet, "status", "Ok");
    assert_eq!(fleet[0].ask("order_open"), "Ok(())");
    redis.say("CONFIG SET maxmemory 1");
    all_say(&fleet, "status", "OOM");
    fleet[0].ask("reset");
    thread::sleep(Duration::from_secs(3));
    assert_eq!(fleet[0].ask("events").matches("lost the fleet").count(), 1);
    assert_eq!(fleet[0].ask("state"), "closed");
}

#[test]
#[ignore = "needs redis-server"]
fn a_clock_that_steps_back_does_not_hold_up_the_probes() {
    let redis = Redis::start();
    let fleet = [(); 3].map(|()| Instance::start(&redis.url(), "open_for=1s"));
    all_say(&fleet, "status", "Ok");
    tell(&fleet, "traffic fail");
    let record = "breaker:v1:test:record:payments";
    eventually("it is down", || redis.run::<Option<u8>>(&["HGET", record, "down"]) == Some(1));
    // To the script, the stored times now lie a minute ahead.
    for field in ["since", "attempt"] {
        redis.say(&format!("HINCRBY {record} {field} 60000"));
    }
    thread::sleep(Duration::from_secs(3));
    let stepped = Instant::now();
    tell(&fleet, "traffic ok");
    come_to_be(&fleet, "closed");
    assert!(stepped.elapsed() < Duration::from_secs(20));
}

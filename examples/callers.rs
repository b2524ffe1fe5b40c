//! Callers who loop, share a pool of connections or share threads, against real servers and on the real
//! clock: `cargo run --release --example callers`. It takes half a minute.

use breaker_runtime::{Breaker, Config};
use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::net::{Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{scope, sleep, spawn};
use std::time::{Duration, Instant};

const MILLI: Duration = Duration::from_millis(1);
/// Requests come every 20 ms. The trouble begins at this one, and only the later ones count.
const ONSET: usize = 250;
const REQUESTS: usize = 1000;
const GOOD: u8 = 1;
const BAD: u8 = 0;

type Trouble = fn(&Breaker) -> usize;

fn main() {
    let troubles: [(&str, Trouble); 3] = [
        ("one bad request is repeated in a loop", poison_loop),
        ("a restart leaves 20 dead connections in a pool", stale_pool),
        ("it hangs, and 8 threads share their time with other requests", threads),
    ];
    println!("Requests served, of {}.\n", REQUESTS - ONSET);
    println!("| Trouble | No options | No breaker |\n|---|---|---|");
    let runs = troubles.map(|(name, trouble)| {
        let configs = [false, true].map(|off| Config::builder().shadow(off).build().unwrap());
        (name, configs.map(|config| spawn(move || trouble(&Breaker::new(name, config)))))
    });
    for (name, runs) in runs {
        let [guarded, unguarded] = runs.map(|run| run.join().unwrap());
        println!("| {name} | {guarded} | {unguarded} |");
    }
}

fn poison_loop(breaker: &Breaker) -> usize {
    let (server, is_over) = (Server::start(), AtomicBool::new(false));
    let (good, bad) = (server.connect(), server.connect());
    scope(|scope| {
        let served = steady(|request| {
            if request == ONSET {
                scope.spawn(|| {
                    while !is_over.load(Relaxed) {
                        _ = breaker.call(|| ask(&bad, BAD));
                        sleep(MILLI);
                    }
                });
            }
            breaker.call(|| ask(&good, GOOD)).is_ok()
        });
        is_over.store(true, Relaxed);
        served
    })
}

fn stale_pool(breaker: &Breaker) -> usize {
    let server = Server::start();
    let mut pool: VecDeque<_> = (0..20).map(|_| server.connect()).collect();
    steady(|request| {
        if request == ONSET {
            server.close_connections();
        }
        let call = || {
            let connection = pool.pop_front().unwrap_or_else(|| server.connect());
            ask(&connection, GOOD).map(|()| pool.push_back(connection))
        };
        breaker.call(call).is_ok()
    })
}

/// Every other request needs the server. One that has waited a second for a thread is lost.
fn threads(breaker: &Breaker) -> usize {
    let (server, (queue, requests)) = (Server::start(), mpsc::channel::<(usize, Instant)>());
    let requests = Mutex::new(requests);
    let call = |request| match request {
        ONSET..=300 => ask(&server.connect(), BAD),
        _ => ask(&server.connect(), GOOD),
    };
    let serve = |&(request, came): &(usize, Instant)| {
        server.hangs.fetch_or(request > 300, Relaxed);
        came.elapsed() < 1000 * MILLI
            && (request % 2 == 0 || breaker.call(|| call(request)).is_ok())
            && request >= ONSET
    };
    let work = || std::iter::from_fn(|| requests.lock().ok()?.recv().ok()).filter(serve).count();
    scope(|scope| {
        let workers = [(); 8].map(|()| scope.spawn(work));
        steady(move |request| queue.send((request, Instant::now())).is_ok());
        workers.into_iter().map(|worker| worker.join().unwrap()).sum()
    })
}

/// Makes every request, and counts those that were served during the trouble.
fn steady(mut request: impl FnMut(usize) -> bool) -> usize {
    (0..REQUESTS).inspect(|_| sleep(20 * MILLI)).filter(|&it| request(it) && it >= ONSET).count()
}

fn ask(mut connection: &TcpStream, request: u8) -> io::Result<()> {
    let mut answer = [0];
    connection.set_read_timeout(Some(12_000 * MILLI))?;
    connection.write_all(&[request])?;
    connection.read_exact(&mut answer)?;
    if answer == [GOOD] { Ok(()) } else { Err(io::Error::other("the server could not do that")) }
}

/// It sends each byte back after two milliseconds.
struct Server {
    address: SocketAddr,
    connections: Mutex<Vec<Arc<TcpStream>>>,
    hangs: AtomicBool,
}

impl Server {
    fn start() -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let server = Arc::new(Self { address, connections: Mutex::default(), hangs: false.into() });
        let shared = Arc::clone(&server);
        spawn(move || {
            for connection in listener.incoming().flatten().map(Arc::new) {
                let (server, mut connections) =
                    (shared.clone(), shared.connections.lock().unwrap());
                connections.retain(|it| Arc::strong_count(it) > 1);
                connections.push(Arc::clone(&connection));
                spawn(move || server.answer(&connection));
            }
        });
        server
    }

    fn answer(&self, mut connection: &TcpStream) -> io::Result<()> {
        let mut request = [0];
        loop {
            connection.read_exact(&mut request)?;
            sleep(2 * MILLI);
            if !self.hangs.load(Relaxed) {
                connection.write_all(&request)?;
            }
        }
    }

    fn connect(&self) -> TcpStream {
        TcpStream::connect(self.address).unwrap()
    }

    fn close_connections(&self) {
        self.connections.lock().unwrap().iter().for_each(|it| _ = it.shutdown(Shutdown::Both));
    }
}

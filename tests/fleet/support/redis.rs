//! A real Redis, on loopback.

use super::{Instance, PASSWORD, Process, all_say, eventually};
use std::net::TcpListener;
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

pub struct Redis {
    pub port: u16,
    options: Vec<String>,
    process: Option<Process>,
    folder: tempfile::TempDir,
}

impl Redis {
    pub fn start() -> Self {
        Self::start_with(|_| String::new())
    }

    /// `config` is given a second free port, and returns lines for the config file.
    pub fn start_with(config: impl FnOnce(u16) -> String) -> Self {
        Self::start_as(&[], config)
    }

    pub fn start_as(options: &[&str], config: impl FnOnce(u16) -> String) -> Self {
        let (port, spare) = free_ports();
        let folder = tempfile::tempdir().unwrap();
        let config =
            format!("bind 127.0.0.1\nport {port}\nrequirepass {PASSWORD}\n{}", config(spare));
        std::fs::write(folder.path().join("redis.conf"), config).unwrap();
        let options = options.iter().map(ToString::to_string).collect();
        let mut redis = Self { port, options, process: None, folder };
        redis.restart();
        redis
    }

    pub fn restart(&mut self) {
        self.kill();
        // Set `REDIS_SERVER=valkey-server` to test against Valkey.
        let mut server =
            Command::new(std::env::var("REDIS_SERVER").unwrap_or("redis-server".into()));
        server
            .current_dir(&self.folder)
            .arg("redis.conf")
            .args(&self.options)
            .stdout(Stdio::null());
        self.process = Some(Process(server.spawn().expect("redis-server should be installed")));
        eventually("Redis answers", || self.connect().is_ok());
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    pub fn signal(&self, signal: &str) {
        self.process.as_ref().unwrap().signal(signal);
    }

    pub fn url(&self) -> String {
        format!("redis://:{PASSWORD}@127.0.0.1:{}", self.port)
    }

    fn connect(&self) -> redis::RedisResult<redis::Connection> {
        redis::Client::open(self.url())?.get_connection()
    }

    pub fn run<T: redis::FromRedisValue>(&self, command: &[&str]) -> T {
        redis::cmd(command[0]).arg(&command[1..]).query(&mut self.connect().unwrap()).unwrap()
    }

    /// The same for a command whose words hold no spaces.
    pub fn say(&self, command: &str) -> String {
        format!("{:?}", self.run::<redis::Value>(&command.split_whitespace().collect::<Vec<_>>()))
    }

    /// How often it has run a command, inside scripts too.
    pub fn calls_of(&self, command: &str) -> u64 {
        let stats: String = self.run(&["INFO", "commandstats"]);
        let after = stats.split_once(&format!("cmdstat_{command}:calls="));
        after.map_or(0, |(_, after)| after.split(',').next().unwrap().parse().unwrap())
    }

    pub fn is_down(&self) -> bool {
        self.run::<Option<bool>>(&["HGET", "breaker:v1:test:record:payments", "down"]) == Some(true)
    }

    /// Starts `count` instances, and waits until each has joined.
    pub fn instances(&self, count: usize, options: &str) -> Vec<Instance> {
        let instances: Vec<_> = (0..count).map(|_| Instance::start(&self.url(), options)).collect();
        all_say(&instances, "status", "Ok");
        instances
    }
}

/// They lie below the ports that the system hands out, so that one given up for a restart stays free.
/// A node of a cluster also listens 10,000 above its own port, so that is the second one.
pub fn free_ports() -> (u16, u16) {
    static TAKEN: AtomicU32 = AtomicU32::new(0);
    loop {
        let port =
            12_000 + ((std::process::id() * 100 + TAKEN.fetch_add(1, Relaxed)) % 10_000) as u16;
        if [port, port + 10_000].iter().all(|&it| TcpListener::bind(("127.0.0.1", it)).is_ok()) {
            return (port, port + 10_000);
        }
    }
}

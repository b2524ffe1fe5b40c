//! A private redis-server, and what it has to say of its own load.

use crate::instances::Process;
use anyhow::{Context, ensure};
use std::process::{Command, Stdio};
use std::{
    net::{SocketAddr, TcpListener},
    time::Instant,
};

pub struct Redis {
    pub address: SocketAddr,
    pub url: String,
    _process: Process,
}

impl Redis {
    /// Instances keep trying until it answers, so there is no need to wait for it.
    pub fn start() -> anyhow::Result<Self> {
        let address = TcpListener::bind("127.0.0.1:0")?.local_addr()?;
        let port = address.port().to_string();
        let mut server = Command::new("redis-server");
        server.args(["--bind", "127.0.0.1", "--save", "", "--port", &port]).stdout(Stdio::null());
        let child = server.spawn().context(
            "this example starts its own redis-server; install it with \
             `sudo apt-get install redis-server` or `brew install redis`",
        )?;
        Ok(Self { address, url: format!("redis://{address}"), _process: Process(child) })
    }

    /// Runs `work`, and describes the load meanwhile, for one instance and one second.
    pub fn meter<T>(
        &self,
        instances: u8,
        work: impl FnOnce() -> anyhow::Result<T>,
    ) -> anyhow::Result<(T, String)> {
        self.ask(&["CONFIG", "RESETSTAT"])?;
        let start = Instant::now();
        let result = work()?;
        let (info, seconds) = (self.ask(&["INFO", "everything"])?, start.elapsed().as_secs_f64());
        let figure = |line: &str, field: &str| -> Option<f64> {
            let after = info.split_once(line)?.1.split_once(field)?.1;
            let total: f64 = after.split([',', '\r']).next()?.parse().ok()?;
            Some(total / seconds / f64::from(instances))
        };
        let describe = || {
            let (calls, micros) =
                (figure("cmdstat_evalsha", "calls=")?, figure("cmdstat_evalsha", "usec=")?);
            let (sent, received) =
                (figure("total_net_input_bytes", ":")?, figure("total_net_output_bytes", ":")?);
            Some(format!(
                "{calls:.1} scripts, {sent:.0} B sent, {received:.0} B received, {micros:.0} µs in scripts"
            ))
        };
        Ok((result, describe().context("INFO lacks a figure")?))
    }

    /// Keeps its connections open and answers nothing, which is the hardest failure to notice.
    pub fn freeze(&self) -> anyhow::Result<()> {
        self.ask(&["CLIENT", "PAUSE", "60000"]).map(drop)
    }

    fn ask(&self, command: &[&str]) -> anyhow::Result<String> {
        let output = Command::new("redis-cli").args(["-u", &self.url]).args(command).output()?;
        ensure!(output.status.success(), "redis-cli {command:?} failed");
        Ok(String::from_utf8(output.stdout)?)
    }
}

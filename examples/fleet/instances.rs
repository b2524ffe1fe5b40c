//! The instances as child processes.

use crate::provider::Provider;
use anyhow::{Context, bail};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};
use std::{env, thread};

/// Ends with the example.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

pub struct Instances {
    processes: Vec<Process>,
    /// Each line that an instance prints, with its number and the time of arrival.
    lines: Receiver<(usize, String, Instant)>,
}

impl Instances {
    /// With an empty `url` they do not share. Each has `others` idle breakers beside the provider's.
    pub fn start(
        count: u8,
        provider: &Provider,
        open_for: &str,
        url: &str,
        others: u32,
    ) -> anyhow::Result<Self> {
        let (start, (sender, lines)) = (Instant::now(), channel());
        let mut instances = Self { processes: Vec::new(), lines };
        for number in 0..usize::from(count) {
            let mut command = Command::new(env::current_exe()?);
            command.args(["instance", &number.to_string(), &provider.address.to_string()]).args([
                open_for,
                url,
                &others.to_string(),
            ]);
            let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
            let output = BufReader::new(child.stdout.take().context("its output is piped")?);
            instances.processes.push(Process(child));
            let sender = sender.clone();
            let pass_on = move |line| sender.send((number, line, Instant::now()));
            thread::spawn(move || output.lines().map_while(Result::ok).try_for_each(pass_on));
        }
        instances.time_until_all("ready", start)?;
        Ok(instances)
    }

    /// Waits until each instance has said `word` after `since`, and gives how long the last took.
    pub fn time_until_all(&self, word: &str, since: Instant) -> anyhow::Result<Duration> {
        let mut times = vec![None; self.processes.len()];
        while times.contains(&None) {
            let Ok((number, line, at)) = self.lines.recv_timeout(Duration::from_secs(30)) else {
                bail!("some instances never said {word:?}");
            };
            if line == word && at >= since {
                times[number].get_or_insert(at);
            }
        }
        Ok(times.into_iter().flatten().max().unwrap_or(since) - since)
    }
}

//! A real Redis and real instances, as child processes that end with the test.

mod redis;

pub use redis::{Redis, free_ports};
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};
use std::{cell::RefCell, thread};

pub const PASSWORD: &str = "hunter2-hunter2";

/// Polls until `holds`. The limit only ends a test that has failed; it measures nothing.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(40);
    while !holds() {
        assert!(Instant::now() < deadline, "never came true: {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

/// Checks for long enough that every instance makes several exchanges.
#[track_caller]
pub fn throughout(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(3);
    while Instant::now() < deadline {
        assert!(holds(), "stopped being true: {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

struct Process(Child);

impl Process {
    fn signal(&self, signal: &str) {
        let kill = format!("kill -{signal} {}", self.0.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = (self.0.kill(), self.0.wait());
    }
}

pub struct Instance {
    process: Process,
    output: RefCell<BufReader<ChildStdout>>,
}

impl Instance {
    pub fn start(url: &str, options: &str) -> Self {
        Self::of(
            Command::new(env!("CARGO_BIN_EXE_instance")).arg(url).args(options.split_whitespace()),
        )
    }

    pub fn of(command: &mut Command) -> Self {
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        Self {
            output: BufReader::new(child.stdout.take().unwrap()).into(),
            process: Process(child),
        }
    }

    pub fn number(&self, question: &str) -> u64 {
        self.ask(question).parse().unwrap()
    }

    #[track_caller]
    pub fn ask(&self, command: &str) -> String {
        writeln!(self.process.0.stdin.as_ref().unwrap(), "{command}").unwrap();
        let mut answer = String::new();
        assert!(
            self.output.borrow_mut().read_line(&mut answer).unwrap() > 0,
            "the instance exited"
        );
        answer.trim_end().into()
    }

    pub fn signal(&self, signal: &str) {
        self.process.signal(signal);
    }
}

pub fn tell(instances: &[Instance], command: &str) {
    instances.iter().for_each(|instance| _ = instance.ask(command));
}

pub fn are(instances: &[Instance], state: &str) -> bool {
    instances.iter().all(|instance| instance.ask("state") == state)
}

#[track_caller]
pub fn come_to_be(instances: &[Instance], state: &str) {
    eventually(&format!("all are {state}"), || are(instances, state));
}

#[track_caller]
pub fn all_say(instances: &[Instance], question: &str, part: &str) {
    let what = format!("all answer `{question}` with {part:?}");
    eventually(&what, || instances.iter().all(|instance| instance.ask(question).contains(part)));
}

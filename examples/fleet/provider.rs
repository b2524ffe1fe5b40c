//! A provider that counts its calls. A call is one byte, the caller's number; so is the answer.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};
use std::{sync::Arc, thread};

pub struct Provider {
    pub address: SocketAddr,
    successes: AtomicU64,
    failures: AtomicU64,
    failing_below: AtomicU8,
}

impl Provider {
    pub fn start() -> io::Result<Arc<Self>> {
        let listener = TcpListener::bind("127.0.0.1:0")?;
        let address = listener.local_addr()?;
        let provider = Arc::new(Self {
            address,
            successes: 0.into(),
            failures: 0.into(),
            failing_below: 0.into(),
        });
        let server = Arc::clone(&provider);
        thread::spawn(move || {
            for caller in listener.incoming().flatten() {
                let server = Arc::clone(&server);
                thread::spawn(move || server.answer(caller));
            }
        });
        Ok(provider)
    }

    /// Fails the calls of the first `instances` instances.
    pub fn fail_for(&self, instances: u8) {
        self.failing_below.store(instances, Relaxed);
    }

    pub fn successes(&self) -> u64 {
        self.successes.load(Relaxed)
    }

    pub fn failures(&self) -> u64 {
        self.failures.load(Relaxed)
    }

    fn answer(&self, mut caller: TcpStream) -> io::Result<()> {
        let mut number = [0];
        loop {
            caller.read_exact(&mut number)?;
            let is_up = number[0] >= self.failing_below.load(Relaxed);
            if is_up { &self.successes } else { &self.failures }.fetch_add(1, Relaxed);
            caller.write_all(&[is_up.into()])?;
        }
    }
}

//! A proxy that makes a server seem far away.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::time::{Duration, Instant};
use std::{sync::mpsc, thread};

/// Gives the proxy's address. Bytes take `one_way` in each direction.
pub fn start(server: SocketAddr, one_way: Duration) -> io::Result<SocketAddr> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let address = listener.local_addr()?;
    let serve = move |client: TcpStream| {
        let server = TcpStream::connect(server)?;
        forward(client.try_clone()?, server.try_clone()?, one_way)?;
        forward(server, client, one_way)
    };
    thread::spawn(move || listener.incoming().flatten().for_each(|client| _ = serve(client)));
    Ok(address)
}

fn forward(mut from: TcpStream, mut to: TcpStream, delay: Duration) -> io::Result<()> {
    to.set_nodelay(true)?;
    let (sender, in_transit) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = [0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            _ = sender.send((Instant::now() + delay, buffer[..length].to_vec()));
        }
    });
    thread::spawn(move || {
        in_transit.into_iter().try_for_each(|(due, bytes)| {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            to.write_all(&bytes)
        })
    });
    Ok(())
}

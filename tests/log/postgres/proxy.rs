//! A network between host and server, on loopback, that can be slow or fail.

use std::io::{self, Read};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

/// The two ends of one connection.
pub struct Ends {
    pub host: TcpStream,
    pub server: TcpStream,
}

/// Returns the port of a proxy for `port`. What a host sends is given to `forward` after `delay`.
pub fn start(
    port: u16,
    delay: Duration,
    forward: impl Fn(&[u8], &Ends) -> io::Result<()> + Send + Sync + 'static,
) -> u16 {
    let (listener, forward) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(forward));
    let own_port = listener.local_addr().unwrap().port();
    thread::spawn(move || {
        for host in listener.incoming().flatten() {
            let Ok(server) = TcpStream::connect(("127.0.0.1", port)) else { continue };
            let forward = Arc::clone(&forward);
            thread::spawn(move || relay(&Ends { host, server }, delay, &*forward));
        }
    });
    own_port
}

fn relay(ends: &Ends, delay: Duration, forward: &impl Fn(&[u8], &Ends) -> io::Result<()>) {
    let Ends { host, server } = ends;
    host.set_nodelay(true).and_then(|()| server.set_nodelay(true)).unwrap();
    let (sender, sent) = mpsc::channel();
    thread::scope(|scope| {
        scope.spawn(|| {
            drop(io::copy(&mut &*server, &mut &*host));
            host.shutdown(Shutdown::Both)
        });
        scope.spawn(move || {
            let mut bytes = vec![0; 1 << 18];
            while let Ok(length @ 1..) = (&*host).read(&mut bytes) {
                drop(sender.send((Instant::now() + delay, bytes[..length].to_vec())));
            }
        });
        drop(sent.iter().try_for_each(|(due, bytes): (Instant, Vec<u8>)| {
            thread::sleep(due.saturating_duration_since(Instant::now()));
            forward(&bytes, ends)
        }));
        drop(server.shutdown(Shutdown::Both));
    });
}

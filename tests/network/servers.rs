//! A TLS server and proxies on loopback. A proxy answers in its target's place, and connects nowhere.

use std::io::{self, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::thread;

use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

/// What a server was told: heads of requests, and the targets of SOCKS.
type Seen = Mutex<Vec<String>>;

pub struct Server {
    pub port: u16,
    seen: Arc<Seen>,
}

impl Server {
    pub fn https() -> Self {
        Self::start(|stream, seen| answer(&mut tls(stream), seen))
    }

    /// A plain server, which also serves as an HTTP proxy.
    pub fn http() -> Self {
        Self::start(answer)
    }

    pub fn socks5() -> Self {
        Self::start(|stream, seen| {
            let [_version, methods] = bytes(stream)?;
            text(stream, methods)?;
            stream.write_all(&[5, 0])?;
            let [_version, _command, _, _kind, length] = bytes(stream)?;
            let (host, port) = (text(stream, length)?, u16::from_be_bytes(bytes(stream)?));
            seen.lock().unwrap().push(format!("SOCKS {host}:{port}"));
            stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
            answer(&mut tls(stream), seen)
        })
    }

    /// A proxy that wants a password it was not given.
    pub fn refusing() -> Self {
        Self::start(|stream, seen| {
            seen.lock().unwrap().push(head(stream)?);
            stream.write_all(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
        })
    }

    fn start(serve: fn(&mut dyn Stream, &Seen) -> io::Result<()>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let server = Self { port: listener.local_addr().unwrap().port(), seen: Arc::default() };
        let seen = Arc::clone(&server.seen);
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                // A client that distrusts the certificate hangs up.
                serve(&mut stream, &seen).ok();
            }
        });
        server
    }

    pub fn url(&self, scheme: &str) -> String {
        format!("{scheme}://localhost:{}", self.port)
    }

    pub fn seen(&self) -> Vec<String> {
        self.seen.lock().unwrap().clone()
    }
}

fn tls(stream: &mut dyn Stream) -> impl Stream {
    const PEM: &[u8] = include_bytes!("certificates/test-only-server.pem");

    let certificate = CertificateDer::from_pem_slice(PEM).unwrap();
    let key = PrivateKeyDer::from_pem_slice(PEM).unwrap();
    let config = ServerConfig::builder_with_provider(aws_lc_rs::default_provider().into());
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let config = config.with_single_cert(vec![certificate], key).unwrap();
    StreamOwned::new(ServerConnection::new(config.into()).unwrap(), stream)
}

/// Answers one request in a way that suits both Flow's client and evaluation's.
fn answer(stream: &mut dyn Stream, seen: &Seen) -> io::Result<()> {
    const BODY: &str = r#"{"probabilities":{"a":1,"b":0}}"#;

    let head = head(stream)?;
    seen.lock().unwrap().push(head.clone());
    if head.starts_with("CONNECT") {
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        return answer(&mut tls(stream), seen);
    }
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
    stream.read_exact(&mut vec![0; length.map_or(0, |length| length.parse().unwrap())])?;
    let length = BODY.len();
    write!(
        stream,
        "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {length}\r\n\r\n{BODY}"
    )?;
    stream.flush()
}

fn head(stream: &mut dyn Stream) -> io::Result<String> {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        head.push_str(&text(stream, 1)?);
    }
    Ok(head)
}

fn bytes<const N: usize>(stream: &mut dyn Stream) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).map(|()| bytes)
}

fn text(stream: &mut dyn Stream, length: u8) -> io::Result<String> {
    (0..length).map(|_| bytes(stream).map(|[byte]| char::from(byte))).collect()
}

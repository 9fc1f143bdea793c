//! A model on the loopback interface that can misbehave in any way a test asks.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

#[derive(Debug, Clone)]
pub struct Call {
    /// The method and the target.
    pub line: String,
    /// By name in lower case.
    pub headers: HashMap<String, String>,
    pub text: String,
    pub body: Value,
    pub at: Instant,
    /// The client's port, which tells one connection from another.
    pub port: u16,
    /// How many earlier calls had the same body.
    pub attempt: usize,
}

pub enum Answer {
    Reply {
        status: u16,
        header: String,
        body: String,
    },
    /// A valid reply, a byte every 50 ms.
    Trickle,
    /// Nothing, until the client gives up.
    Silence,
    HangUp,
}

impl Answer {
    pub fn text(body: impl Into<String>) -> Self {
        Self::Reply { status: 200, header: String::new(), body: body.into() }
    }

    pub fn json(body: &Value) -> Self {
        Self::text(body.to_string())
    }

    /// `a` at 0.75, in the `http` backend's protocol.
    pub fn valid() -> Self {
        Self::json(&json!({"probabilities": {"a": 0.75, "b": 0.25}}))
    }

    pub fn status(status: u16, header: &str) -> Self {
        Self::Reply { status, header: header.to_owned(), body: "the server's own words".into() }
    }
}

pub struct Server {
    pub url: String,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl Server {
    pub fn new(answer: impl Fn(&Call) -> Answer + Send + Sync + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = Self { url, calls: Arc::default() };
        let (answer, calls) = (Arc::new(answer), Arc::clone(&server.calls));
        thread::spawn(move || {
            for stream in listener.incoming() {
                let (answer, calls) = (Arc::clone(&answer), Arc::clone(&calls));
                thread::spawn(move || serve(stream?, &*answer, &calls));
            }
        });
        server
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }

    /// A contract's `backend` that calls this server, with more `settings`.
    pub fn backend(&self, provider: &str, settings: Value) -> Value {
        let mut backend = json!({"provider": provider, "url": self.url, "model": "m"});
        crate::support::extend(&mut backend, settings);
        backend
    }
}

fn serve(
    stream: TcpStream,
    answer: &impl Fn(&Call) -> Answer,
    calls: &Mutex<Vec<Call>>,
) -> io::Result<()> {
    let port = stream.peer_addr()?.port();
    let mut stream = BufReader::new(stream);
    loop {
        let mut lines =
            stream.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let Some(line) = lines.next() else { return Ok(()) };
        let header =
            |line: String| line.split_once(": ").map(|(k, v)| (k.to_lowercase(), v.to_owned()));
        let headers: HashMap<_, _> = lines.filter_map(header).collect();
        let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
        let text = io::read_to_string(stream.by_ref().take(length))?;
        let call = {
            let mut calls = calls.lock().unwrap();
            let attempt = calls.iter().filter(|call| call.text == text).count();
            let body = serde_json::from_str(&text).unwrap_or_default();
            let call = Call { line, headers, text, body, at: Instant::now(), port, attempt };
            calls.push(call.clone());
            call
        };
        match answer(&call) {
            Answer::Reply { status, header, body } => {
                let header = if header.is_empty() { header } else { header + "\r\n" };
                let reply = format!(
                    "HTTP/1.1 {status} X\r\n{header}Content-Length: {}\r\n\r\n{body}",
                    body.len()
                );
                stream.get_mut().write_all(reply.as_bytes())?;
            }
            Answer::Trickle => {
                let body = r#"{"probabilities": {"a": 0.75, "b": 0.25}}"#;
                write!(
                    stream.get_mut(),
                    "HTTP/1.1 200 X\r\nContent-Length: {}\r\n\r\n",
                    body.len()
                )?;
                for byte in body.bytes() {
                    thread::sleep(Duration::from_millis(50));
                    stream.get_mut().write_all(&[byte])?;
                }
            }
            Answer::Silence => return stream.read(&mut [0]).map(drop),
            Answer::HangUp => return Ok(()),
        }
    }
}

//! A stand-in for Flow on loopback. It speaks HTTP by hand, so that it can also speak it badly.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use curbi_decisions::flow::{Resolver, Settings};
use serde_json::Value;

pub const KEY: &str = "mock/key-0001";

#[derive(Debug, Clone)]
pub struct Call {
    /// Such as `POST /path HTTP/1.1`.
    pub line: String,
    pub headers: BTreeMap<String, String>,
    pub body: Value,
}

pub struct Mock {
    pub url: String,
    calls: Arc<Mutex<Vec<Call>>>,
}

impl Mock {
    /// Records each call, and then lets `answer` write whatever it likes.
    pub fn new(answer: impl Fn(&mut TcpStream) -> io::Result<()> + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let calls = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&calls);
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                seen.lock().unwrap().push(read_call(&stream));
                // A client that has given up may have hung up.
                let _ = answer(&mut stream);
            }
        });
        Self { url, calls }
    }

    /// `status` may be followed by header lines.
    pub fn replying(status: impl Display, body: impl Display) -> Self {
        let reply = reply(&status.to_string(), &body.to_string());
        Self::new(move |stream| stream.write_all(reply.as_bytes()))
    }

    pub fn calls(&self) -> Vec<Call> {
        self.calls.lock().unwrap().clone()
    }

    pub fn resolver(&self) -> Resolver {
        self.resolver_with(|_| {})
    }

    pub fn resolver_with(&self, change: impl FnOnce(&mut Settings)) -> Resolver {
        let mut settings = Settings::new(KEY);
        settings.base_url.clone_from(&self.url);
        change(&mut settings);
        Resolver::new(settings).unwrap()
    }
}

pub fn reply(status: &str, body: &str) -> String {
    let length = body.len();
    format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n{body}")
}

fn read_call(stream: &TcpStream) -> Call {
    let mut reader = BufReader::new(stream);
    let mut head = (&mut reader).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
    let line = head.next().unwrap();
    let header = |line: String| {
        let (name, value) = line.split_once(": ").unwrap();
        (name.to_lowercase(), value.to_owned())
    };
    let headers: BTreeMap<_, _> = head.map(header).collect();
    let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
    Call { line, headers, body: serde_json::from_reader(reader.take(length)).unwrap_or_default() }
}

//! What only a log in PostgreSQL has to stand. The ledger's rules are tested in each store elsewhere.

mod faults;
mod hosting;
mod moving;
mod proxy;
mod server;
mod tls;
mod urls;

use std::ops::Deref;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, Weak};

use serde_json::Value;

use self::server::Server;
use crate::support::{Desk, assert_has, stderr, stdout, sure};

/// Runs each of these functions as a test, if ignored tests are asked for.
macro_rules! with_a_server {
    ($($test:ident,)+) => {
        mod with_a_server {
            $(#[test] #[ignore = "needs PostgreSQL"] fn $test() { super::$test() })+
        }
    };
}
use with_a_server;

/// A desk whose `LOG` is a schema of its own.
pub struct Database {
    desk: Desk,
    server: Arc<Server>,
    schema: String,
}

impl Database {
    /// On a server that the tests which are running share.
    pub fn new() -> Self {
        static SHARED: Mutex<Weak<Server>> = Mutex::new(Weak::new());
        let mut shared = SHARED.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
        let server = shared.upgrade().unwrap_or_else(|| Server::start(&[]).into());
        *shared = Arc::downgrade(&server);
        Self::on(server)
    }

    fn on(server: impl Into<Arc<Server>>) -> Self {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let schema = format!("log_{}", COUNT.fetch_add(1, Ordering::Relaxed));
        let server = server.into();
        Self { desk: Desk::at(format!("{}?schema={schema}", server.url())), server, schema }
    }

    fn url(&self) -> String {
        self.location().to_str().unwrap().into()
    }

    /// The same log, by way of another port.
    fn through(&self, port: u16) -> String {
        self.url().replace(&format!(":{}/", self.server.port), &format!(":{port}/"))
    }

    /// `SCHEMA` stands for the log's.
    #[track_caller]
    fn sql(&self, statements: &str) -> String {
        self.server.sql(&statements.replace("SCHEMA", &self.schema))
    }
}

impl Deref for Database {
    type Target = Desk;

    fn deref(&self) -> &Desk {
        &self.desk
    }
}

/// The arguments that judge a sure case, and log it at `url`.
fn check(desk: &Desk, subject: &str, url: &str) -> String {
    format!("{} --log {url}", desk.one(&sure(subject)))
}

#[track_caller]
fn assert_cannot_run(run: assert_cmd::assert::Assert, why: &str) {
    let run = run.code(2);
    assert_has(&stderr(&run), why);
    assert_eq!(stdout(&run), "");
}

/// A stream's reply that permits nothing, as it could not be logged.
#[track_caller]
fn assert_refused(reply: &Value, why: &str) {
    assert_ne!(reply["permitted"], true, "{reply}");
    assert_has(reply["error"].as_str().unwrap_or_else(|| panic!("{reply}")), why);
}

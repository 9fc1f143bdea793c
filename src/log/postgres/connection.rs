//! One connection, which blocks, and waits for no answer longer than the URL's `timeout`.

use std::time::Duration;

use tokio::runtime::{self, Runtime};
use tokio::task::{self, JoinHandle};
use tokio::time::timeout;
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, Error, Row};

use super::Url;
use super::failure::Failure;

/// How long a connection that is dropped may take to say goodbye.
const GOODBYE: Duration = Duration::from_millis(100);

/// It has a runtime of its own, so it must be on a thread of ours: the host's may have one already.
pub(super) struct Connection {
    /// It is dropped first, which makes the driver end the session.
    client: Client,
    driver: Driver,
}

struct Driver {
    /// None only while it is dropped.
    runtime: Option<Runtime>,
    task: Option<JoinHandle<Result<(), Error>>>,
    timeout: Duration,
}

impl Connection {
    pub(super) fn open(url: &Url) -> Result<Self, Failure> {
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let spawner = runtime.handle().clone();
        let mut driver = Driver { runtime: Some(runtime), task: None, timeout: url.timeout };
        let (client, traffic) = driver.wait(url.config.connect(url.tls.connector()?))?;
        driver.task = Some(spawner.spawn(traffic));
        Ok(Self { client, driver })
    }

    /// Requests that are awaited together travel together, in the order in which they are polled.
    pub(super) fn ask<T>(
        &self,
        request: impl AsyncFnOnce(&Client) -> Result<T, Error>,
    ) -> Result<T, Failure> {
        self.driver.wait(request(&self.client))
    }

    pub(super) fn query(
        &self,
        query: &str,
        parameters: &[(&(dyn ToSql + Sync), Type)],
    ) -> Result<Vec<Row>, Failure> {
        self.ask(async |client| client.query_typed(query, parameters).await)
    }

    pub(super) fn run(&self, statements: &str) -> Result<(), Failure> {
        self.ask(async |client| client.batch_execute(statements).await)
    }

    /// Whether the server has not hung up since the last request. It sends nothing.
    pub(super) fn is_open(&self) -> bool {
        let noticed = self.ask(async |_| {
            // One turn finds the socket readable, and the next reads it.
            task::yield_now().await;
            task::yield_now().await;
            Ok(())
        });
        noticed.is_ok() && !self.client.is_closed()
    }
}

impl Driver {
    fn wait<T>(&self, answer: impl Future<Output = Result<T, Error>>) -> Result<T, Failure> {
        let limited = async { timeout(self.timeout, answer).await.ok() };
        let answer = self.runtime.as_ref().and_then(|runtime| runtime.block_on(limited));
        Ok(answer.ok_or(Failure::Silent(self.timeout.as_secs()))??)
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        let Some(runtime) = self.runtime.take() else { return };
        if let Some(task) = self.task.take() {
            drop(runtime.block_on(async { timeout(GOODBYE, task).await }));
        }
        // A plain drop would wait for a name server that does not answer.
        runtime.shutdown_background();
    }
}

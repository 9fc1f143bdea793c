//! A database's lines, as the bytes of a file.
//!
//! They come a page at a time, each in a transaction of its own. So a slow reader holds up nobody.

use std::io::{self, Cursor, Read};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread;

use super::Url;
use super::failure::Failure;
use super::tables::{Tables, wrong_end};
use crate::log::chain::{ends_at, entries_of};
use crate::log::{Fault, FaultKind, Head, LogError, Source};

/// Whole lines. An empty page is the last.
type Page = Result<Vec<u8>, LogError>;

/// The lines that had been committed when reading began.
pub(in crate::log) fn source<'r>(url: &Arc<Url>) -> Result<Source<'r>, LogError> {
    let (sender, pages) = mpsc::sync_channel(1);
    let fetcher = thread::Builder::new().name("curbi-log-read".into()).spawn({
        let url = Arc::clone(url);
        move || {
            let ended = fetch(&url, &sender).map_err(|failure| failure.about(&url));
            drop(sender.send(ended.map(|()| Vec::new())));
        }
    });
    fetcher.map_err(LogError::io("start a thread for", &url.name))?;
    Ok(Source::stream(&url.name, Pages { pages: Some(pages), page: Cursor::default() }))
}

/// The reader checks the chain. This checks that it has all its rows, even the first and the last.
fn fetch(url: &Url, pages: &SyncSender<Page>) -> Result<(), Failure> {
    let tables = Tables::connect(url)?;
    let (end, last) = tables.end()?;
    let (mut after, mut in_order, mut is_at_head) = (i64::MIN, 0, end.head == Head::origin());
    loop {
        let mut page = Vec::new();
        tables.page(after, last, |number, line| {
            page.extend_from_slice(line);
            page.push(b'\n');
            in_order += i64::from(number == in_order + 1);
            after = number;
        })?;
        if page.is_empty() {
            if in_order < end.lines {
                let place = Some((url.name.clone(), in_order.cast_unsigned() + 1));
                return Err(LogError::from(Fault { place, kind: FaultKind::MissingRow }).into());
            }
            return if is_at_head && last == end.lines { Ok(()) } else { Err(wrong_end()) };
        }
        is_at_head = ends_at(&page, end.head) && entries_of(&page) == Some(end.head.entries);
        if pages.send(Ok(page)).is_err() {
            return Ok(());
        }
    }
}

struct Pages {
    /// None after the last page.
    pages: Option<Receiver<Page>>,
    page: Cursor<Vec<u8>>,
}

impl Read for Pages {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let is_used_up = self.page.position() == self.page.get_ref().len() as u64;
        if let Some(pages) = self.pages.as_ref().filter(|_| is_used_up) {
            let page = pages.recv().map_err(io::Error::other)?.map_err(io::Error::other)?;
            self.pages.take_if(|_| page.is_empty());
            self.page = Cursor::new(page);
        }
        self.page.read(into)
    }
}

//! A running program that is written and read a line at a time, with deadlines.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use process_wrap::std::{ChildWrapper, CommandWrap};

use super::model::LARGEST_REPLY;

/// Dropping it ends the program and every process that the program started.
pub(super) struct Process {
    child: Box<dyn ChildWrapper>,
    // Pipes have no deadline, so a thread does the blocking work on each.
    input: Option<Sender<String>>,
    output: Receiver<Vec<u8>>,
}

impl Process {
    pub(super) fn start(mut command: Command) -> io::Result<Self> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = in_its_own_group(&mut CommandWrap::from(command)).spawn()?;
        let pipes = child.stdin().take().zip(child.stdout().take());
        let ((input, to_write), (read, output)) = (mpsc::channel(), mpsc::sync_channel(0));
        let process = Self { child, input: Some(input), output };
        let (mut stdin, stdout) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
        thread::Builder::new()
            .spawn(move || to_write.iter().try_for_each(|line| stdin.write_all(line.as_bytes())))?;
        thread::Builder::new().spawn(move || {
            let mut stdout = BufReader::new(stdout);
            loop {
                let mut line = Vec::new();
                let length = stdout.by_ref().take(LARGEST_REPLY + 1).read_until(b'\n', &mut line);
                if !matches!(length, Ok(1..)) || read.send(line).is_err() {
                    return;
                }
            }
        })?;
        Ok(process)
    }

    pub(super) fn write_line(&self, line: String) {
        if let Some(input) = &self.input {
            // If the program has gone, reading says so.
            let _ = input.send(line + "\n");
        }
    }

    pub(super) fn read_line(&self, timeout: Duration) -> Result<Vec<u8>, RecvTimeoutError> {
        self.output.recv_timeout(timeout)
    }

    pub(super) fn close_input(&mut self) {
        self.input = None;
    }

    /// Closes the input, and gives what the program writes until it exits or `timeout` has passed.
    pub(super) fn last_lines(mut self, timeout: Duration) -> impl Iterator<Item = Vec<u8>> {
        const POLL: Duration = Duration::from_millis(1);
        self.close_input();
        let start = Instant::now();
        std::iter::from_fn(move || {
            while start.elapsed() < timeout {
                let has_exited = !matches!(self.child.try_wait(), Ok(None));
                if has_exited {
                    // What it left running may hold its output open.
                    let _ = self.child.start_kill();
                }
                match self.read_line(POLL) {
                    Ok(line) => return Some(line),
                    Err(RecvTimeoutError::Disconnected) if has_exited => break,
                    Err(_) => thread::sleep(POLL),
                }
            }
            None
        })
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Either fails only if the program has already gone.
        let _ = self.child.start_kill();
        let _ = self.child.wait();
    }
}

/// A group is ended as one, and is out of reach of the terminal's Ctrl-C, so that a call under way
/// still gives its answer.
fn in_its_own_group(command: &mut CommandWrap) -> &mut CommandWrap {
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessGroup::leader());
    #[cfg(windows)]
    {
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        command.wrap(process_wrap::std::CreationFlags(CREATE_NEW_PROCESS_GROUP));
        command.wrap(process_wrap::std::JobObject);
    }
    command
}

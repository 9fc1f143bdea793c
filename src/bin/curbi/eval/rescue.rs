//! Keeps the answers of a run that does not end in a report.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use curbi_decisions::eval::Session;
use indicatif::ProgressBar;

use super::{calls, source};
use crate::terminal::{self, Status};

pub struct Rescue {
    pub session: Session,
    pub bar: ProgressBar,
    resumed: Option<PathBuf>,
    partial: PathBuf,
}

impl Rescue {
    /// The first Ctrl-C waits for the calls under way, which are paid for. A second does not.
    pub fn new(resumed: Option<PathBuf>, output: Option<&Path>) -> Result<Arc<Self>> {
        let session = resumed.as_deref().map(resume).transpose()?.unwrap_or_default();
        let (session, bar) = calls::with_bar(session);
        // Nothing can be kept beside a device, such as /dev/stdout.
        let output = output.filter(|path| path.is_file() || !path.exists());
        let partial = output.unwrap_or(Path::new("curbi-eval")).with_added_extension("partial");
        let rescue = Arc::new(Self { session, bar, resumed, partial });
        let handler = Arc::clone(&rescue);
        let on_interrupt = move || {
            handler.bar.finish_and_clear();
            if handler.session.is_stopped() {
                std::process::exit(handler.save(Status::Interrupted) as i32);
            }
            handler.session.stop();
            terminal::note("stopping after the calls under way; Ctrl-C again stops at once");
        };
        ctrlc::set_handler(on_interrupt).context("cannot listen for Ctrl-C")?;
        #[cfg(unix)]
        Arc::clone(&rescue).save_when_terminated().context("cannot listen for signals")?;
        Ok(rescue)
    }

    /// Does not wait for the calls under way, since whoever asks a process to end soon kills it.
    #[cfg(unix)]
    fn save_when_terminated(self: Arc<Self>) -> std::io::Result<()> {
        use std::io::IsTerminal;

        use signal_hook::consts::{SIGHUP, SIGTERM};

        // `nohup` takes the terminal away, and its run must outlive a hang-up.
        let hang_up = std::io::stderr().is_terminal().then_some(SIGHUP);
        let mut signals =
            signal_hook::iterator::Signals::new(hang_up.into_iter().chain([SIGTERM]))?;
        std::thread::Builder::new().spawn(move || {
            if let Some(signal) = signals.forever().next() {
                self.bar.finish_and_clear();
                self.save(Status::Interrupted);
                std::process::exit(128 + signal);
            }
        })?;
        Ok(())
    }

    /// Gives `status`, unless the answers cannot be saved.
    pub fn save(&self, status: Status) -> Status {
        self.write().map_or_else(|error| terminal::report(&error), |()| status)
    }

    fn write(&self) -> Result<()> {
        let (answers, partial) = (self.session.answers(), self.partial.display());
        if answers == 0 && self.partial.exists() {
            return Ok(());
        }
        self.move_earlier_answers_aside()?;
        self.session.save(&self.partial)?;
        terminal::note(format_args!("kept {answers} answers; to go on, add --resume {partial}"));
        Ok(())
    }

    /// Someone who forgets `--resume`, and presses Ctrl-C on noticing, has not lost them.
    fn move_earlier_answers_aside(&self) -> Result<()> {
        let partial = &self.partial;
        let is_partial = |path| same_file::is_same_file(path, partial).unwrap_or(false);
        if self.resumed.as_ref().is_some_and(is_partial) {
            return Ok(());
        }
        let answers = resume(partial).map_or(0, |earlier| earlier.answers());
        let mut names = (1..u32::MAX).map(|n| partial.with_extension(format!("{n}.partial")));
        if let Some(aside) = names.find(|name| !name.exists()).filter(|_| answers > 0) {
            fs::rename(partial, &aside)
                .with_context(|| format!("cannot rename {}", partial.display()))?;
            let aside = aside.display();
            terminal::note(format_args!("moved an earlier run's {answers} answers to {aside}"));
        }
        Ok(())
    }
}

fn resume(path: &Path) -> Result<Session> {
    Ok(Session::resume(source(path)?)?)
}

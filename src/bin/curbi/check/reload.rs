//! A stream's policy, which SIGHUP loads again.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::Result;
use curbi_decisions::Gate;

use crate::terminal;

pub struct Reloading {
    path: PathBuf,
    is_due: Arc<AtomicBool>,
    gate: Mutex<Arc<Gate>>,
}

impl Reloading {
    pub fn start(path: &Path, gate: Gate) -> Result<Arc<Self>> {
        let policy = Arc::new(Self {
            path: path.into(),
            is_due: Arc::default(),
            gate: Mutex::new(gate.into()),
        });
        #[cfg(unix)]
        {
            use signal_hook::consts::SIGHUP;

            // The flag puts the very next line under the new policy. The thread reports at once,
            // even if no line comes.
            signal_hook::flag::register(SIGHUP, Arc::clone(&policy.is_due))?;
            let (mut signals, policy) =
                (signal_hook::iterator::Signals::new([SIGHUP])?, Arc::clone(&policy));
            std::thread::spawn(move || signals.forever().for_each(|_| drop(policy.gate())));
        }
        Ok(policy)
    }

    /// The gate for the next line.
    pub fn gate(&self) -> Arc<Gate> {
        let mut gate = self.gate.lock().unwrap_or_else(PoisonError::into_inner);
        if self.is_due.swap(false, Ordering::SeqCst) {
            match Gate::from_file(&self.path) {
                Ok(new) => {
                    *gate = new.into();
                    terminal::note(format_args!("reloaded {}", self.path.display()));
                }
                Err(error) => {
                    terminal::note(format_args!("not reloaded, so the old policy stays: {error}"));
                }
            }
        }
        Arc::clone(&gate)
    }
}

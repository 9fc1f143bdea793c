//! A real PostgreSQL on loopback, in a temporary folder. It ends with the process that started it.

use std::fs::{self, File};
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::{Duration, Instant};
use std::{env, thread};

use tempfile::TempDir;

/// The server refuses to run as root, so root runs it as this user.
const NOBODY: u32 = 65534;

/// Runs its arguments until its input ends. `SIGQUIT` then stops PostgreSQL dead, as a crash does.
const KEEPER: &str = r#""$@" & read -r _; kill -s "$STOP" $!; wait"#;

/// `admin` needs no password, and every other role does.
const ACCESS: &str = "host all admin 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 scram-sha-256\n";

pub struct Server {
    running: Mutex<Option<Daemon>>,
    pub port: u16,
    settings: Vec<String>,
    folder: TempDir,
}

impl Server {
    /// Each setting is `NAME=VALUE`.
    pub fn start(settings: &[&str]) -> Self {
        let mut server = Self {
            running: Mutex::default(),
            port: 0,
            settings: settings.iter().map(|setting| format!("--{setting}")).collect(),
            folder: TempDir::new().unwrap(),
        };
        server.own(server.folder.path());
        let mut initdb = server.command(program("initdb"));
        succeed(initdb.args(["--no-sync", "--no-locale", "-E", "UTF8", "-U", "admin", "data"]));
        server.write("data/pg_hba.conf", ACCESS);
        // Another process may take the port before the server does.
        until("the server starts", || {
            server.port = free_port();
            server.try_to_start()
        });
        server
    }

    pub fn crash(&self) {
        self.running.lock().unwrap().take();
    }

    pub fn restart(&self) {
        self.crash();
        until("the server starts again", || self.try_to_start());
    }

    fn try_to_start(&self) -> bool {
        let mut keeper = self.keeper(&program("postgres"), "QUIT");
        keeper.args(["-D", "data", "-h", "127.0.0.1", "-k", "", "-p", &self.port.to_string()]);
        keeper.args(&self.settings);
        let daemon = Daemon::start(keeper, &self.path("log"), "ready to accept connections");
        let has_started = daemon.is_some();
        *self.running.lock().unwrap() = daemon;
        has_started
    }

    /// The database `postgres`, as `admin`.
    pub fn url(&self) -> String {
        format!("postgres://admin@127.0.0.1:{}/postgres", self.port)
    }

    /// What the statements print.
    #[track_caller]
    pub fn sql(&self, statements: &str) -> String {
        succeed(self.client("psql").args(["-XAtq", "-c", statements])).trim().into()
    }

    /// One of PostgreSQL's programs, aimed at this server.
    pub fn client(&self, name: &str) -> Command {
        let mut command = self.command(program(name));
        command.args(["-d", &self.url()]);
        command
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file that only the server's user can read.
    pub fn write(&self, name: &str, text: &str) {
        let path = self.path(name);
        fs::write(&path, text).unwrap();
        fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600)).unwrap();
        self.own(&path);
    }

    /// For [`Daemon::start`]. The program is stopped with the signal `stop`.
    pub fn keeper(&self, program: &Path, stop: &str) -> Command {
        let mut keeper = self.command("/bin/sh");
        keeper.args(["-c", KEEPER, "keeper"]).arg(program).env("STOP", stop);
        keeper
    }

    fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(self.folder.path()).env_clear();
        if self.is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    fn own(&self, path: &Path) {
        if self.is_root() {
            chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
    }

    fn is_root(&self) -> bool {
        [0, NOBODY].contains(&self.folder.path().metadata().unwrap().uid())
    }
}

/// A program that runs until this is dropped, or this process dies.
pub struct Daemon(Child);

impl Daemon {
    /// Waits for `ready` in what it prints. There is none if its port is taken.
    pub fn start(mut keeper: Command, log: &Path, ready: &str) -> Option<Self> {
        keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(File::create(log).unwrap());
        let (daemon, mut said) = (Self(keeper.spawn().unwrap()), String::new());
        until(ready, || {
            said = fs::read_to_string(log).unwrap();
            said.contains(ready) || said.contains("already in use")
        });
        said.contains(ready).then_some(daemon)
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        // It closes the keeper's input first.
        self.0.wait().unwrap();
    }
}

/// It is looked for beside an `initdb` on the path, then where Debian puts it, then on the path.
pub fn program(name: &str) -> PathBuf {
    let path: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    let chosen = path.iter().find(|folder| folder.join("initdb").is_file()).cloned();
    let versions = fs::read_dir("/usr/lib/postgresql").into_iter().flatten().flatten();
    let debian = versions.map(|version| version.path().join("bin")).max();
    let folders = chosen.into_iter().chain(debian).chain(path).chain(["/usr/sbin".into()]);
    let found = folders.map(|folder| folder.join(name)).find(|program| program.is_file());
    found.unwrap_or_else(|| panic!("there is no {name}; install PostgreSQL and PgBouncer"))
}

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

#[track_caller]
pub fn succeed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[track_caller]
pub fn until(what: &str, mut is_so: impl FnMut() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < Duration::from_mins(1), "waited in vain until {what}");
        thread::sleep(Duration::from_millis(10));
    }
}

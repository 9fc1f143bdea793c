//! Calls from inside a company's network: a private certificate authority, and proxies.
//!
//! Every server is on loopback. A `.test` name is only ever sent to one of these proxies.
#![cfg(feature = "cli")]

mod certificates;
mod proxies;
mod servers;

use assert_cmd::Command;
use assert_cmd::assert::Assert;

/// It signed the servers' certificate, for `localhost` and `api.shop.test`, until 2120.
const AUTHORITY: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/network/certificates/authority.pem");

type Variables<'a> = &'a [(&'a str, &'a str)];

fn curbi(variables: Variables) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_curbi"));
    command.env_clear().env("FLOW_API_KEY", "mock-key-0001").envs(variables.iter().copied());
    command
}

/// One call to Flow at `url`.
fn flow(url: &str, variables: Variables) -> Assert {
    curbi(variables).env("FLOW_RESOLVER_URL", url).args(["flow", "outcome", "1", "wrong"]).assert()
}

/// One case, sent to a model at `url`.
fn eval(url: &str, variables: Variables) -> Assert {
    let folder = tempfile::tempdir().unwrap();
    let contract = format!(
        "schema_version: '0.1'\ndecision: {{name: d, type: choice, options: [a, b]}}\n\
         backend: {{provider: http, url: '{url}'}}\ndataset: cases.csv\n"
    );
    std::fs::write(folder.path().join("contract.yaml"), contract).unwrap();
    std::fs::write(folder.path().join("cases.csv"), "id,input,expected\n1,lamp,a\n").unwrap();
    curbi(variables).current_dir(&folder).args(["eval", "test", "contract.yaml"]).assert()
}

const CALLERS: [fn(&str, Variables) -> Assert; 2] = [flow, eval];

/// Checks that the command could not run and said `cause`, and returns all that it said.
#[track_caller]
fn refused(run: Assert, cause: &str) -> String {
    let message = String::from_utf8_lossy(&run.code(2).get_output().stderr).into_owned();
    assert!(message.contains(cause), "{message}");
    message
}

//! Times the whole check beside the SHA-256 that it cannot avoid, and beside a plain port.
//!
//! `cargo bench --bench ratios -- DIR` times each folder in DIR that holds a `policy.json`, a
//! `request.json` and a `response.json`. Without DIR it makes its own, and also times many in rotation.

mod workload;

use std::hint::black_box;
use std::path::Path;
use std::{env, fs, io};

use serde_json::Value;
use workload::generate::{self, Generator, PROSE};
use workload::{Texts, Workload, least_times};

/// How many different inputs take turns, since one over and over teaches the processor its branches.
const ROTATION: usize = 64;

fn main() -> io::Result<()> {
    // Cargo adds `--bench`.
    if let Some(folder) = env::args().skip(1).find(|argument| !argument.starts_with("--")) {
        for (name, texts) in read(Path::new(&folder))? {
            time(&name, &[Workload::new(texts)]);
        }
        return Ok(());
    }
    let mut generator = Generator::new(PROSE);
    let mut rotations = generate::standard().map(|(name, _)| (name, Vec::new()));
    for _ in 0..ROTATION {
        for ((_, inputs), (_, texts)) in rotations.iter_mut().zip(generator.standard()) {
            inputs.push(Workload::new(texts));
        }
    }
    for (name, inputs) in rotations {
        time(name, &inputs[..1]);
        time(&format!("{name}-x{ROTATION}"), &inputs);
    }
    Ok(())
}

/// Prints the time for one input, when each of `inputs` is taken in turn.
fn time(name: &str, inputs: &[Workload]) {
    let each = |job: fn(&Workload)| move || inputs.iter().for_each(job);
    let jobs =
        [|input: &Workload| drop(black_box(input.pipeline())), Workload::floor, baseline].map(each);
    let [pipeline, floor, baseline] = least_times(jobs.each_ref().map(|job| job as &dyn Fn()))
        .map(|all| all / inputs.len() as f64);
    println!("{name} pipeline={pipeline:.0} floor={floor:.0} baseline={baseline:.0}");
}

/// The floor, and parsing both bodies: what any straightforward port pays before it checks anything.
fn baseline(workload: &Workload) {
    workload.floor();
    for body in [&workload.texts.request, &workload.texts.response] {
        black_box(serde_json::from_slice::<Value>(black_box(body.as_bytes())).expect("it is JSON"));
    }
}

fn read(folder: &Path) -> io::Result<Vec<(String, Texts)>> {
    let named =
        |path: &Path, error: io::Error| io::Error::other(format!("{}: {error}", path.display()));
    let mut workloads = Vec::new();
    for entry in fs::read_dir(folder).map_err(|error| named(folder, error))? {
        let path = entry?.path();
        if path.is_dir() {
            let file = |name| {
                fs::read_to_string(path.join(name)).map_err(|error| named(&path.join(name), error))
            };
            let texts = Texts {
                policy: file("policy.json")?,
                request: file("request.json")?,
                response: file("response.json")?,
            };
            workloads.push((path.file_name().unwrap_or_default().display().to_string(), texts));
        }
    }
    if workloads.is_empty() {
        return Err(named(folder, io::Error::other("no folder of a workload in it")));
    }
    workloads.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(workloads)
}

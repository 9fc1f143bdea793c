//! Times the whole check beside the SHA-256 that it cannot avoid, and beside a plain port.
//!
//! `cargo bench --bench ratios -- DIR` times each folder in DIR that holds a `policy.json`, a
//! `request.json` and a `response.json`. Without DIR it makes its own.

mod workload;

use std::hint::black_box;
use std::path::Path;
use std::{env, fs, io};

use serde_json::Value;
use workload::{Texts, Workload, generate, least_times};

fn main() -> io::Result<()> {
    // Cargo adds `--bench`.
    let workloads = match env::args().skip(1).find(|argument| !argument.starts_with("--")) {
        Some(folder) => read(Path::new(&folder))?,
        None => generate::standard().map(|(name, texts)| (name.to_owned(), texts)).into(),
    };
    for (name, texts) in workloads {
        let workload = Workload::new(texts);
        let [pipeline, floor, baseline] =
            least_times([&|| drop(black_box(workload.pipeline())), &|| workload.floor(), &|| {
                baseline(&workload);
            }]);
        println!("{name} pipeline={pipeline:.0} floor={floor:.0} baseline={baseline:.0}");
    }
    Ok(())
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

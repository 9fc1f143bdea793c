//! A model written in Rust, measured without the command.

use std::sync::{Arc, Mutex};

use curbi_decisions::eval::{
    self, Backend, CallError, CallErrorKind, Contract, Dataset, Document, Error, Mode, Options,
    Reply, Report, Request, Session, Source, Status,
};

use crate::support::{Folder, in_repository};

fn contract() -> Contract {
    Contract::read(Source::open(in_repository("examples/eval/contract.yaml")).unwrap()).unwrap()
}

fn evaluate(backend: &Backend, options: &Options, session: &Session) -> Result<Report, Error> {
    let contract = contract();
    let dataset =
        Dataset::read(Source::open(contract.dataset_path().unwrap())?, contract.decision())?;
    eval::evaluate(&contract, dataset, backend, options, session)
}

/// Always `refund`, wherever that is shown.
fn generous(request: &Request<'_>) -> Reply {
    Reply::new(request.labels().map(|label| f64::from(label == "refund"))).model("generous", None)
}

#[test]
fn a_function_is_a_backend() {
    let backend = Backend::custom("mine", |request: &Request<'_>| match request.id() {
        "t15" => Ok(Reply::new([1.0])),
        "t16" => Err(CallError::new(CallErrorKind::Exception, "no weights")),
        _ => Ok(generous(request)),
    });
    let stages = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&stages);
    let session = Session::default().on_progress(move |progress| {
        seen.lock().unwrap().extend((progress.done == progress.total).then_some(progress.stage));
    });
    let report =
        evaluate(&backend, &Options { mode: Mode::All, ..Options::default() }, &session).unwrap();

    assert_eq!(report.metrics().classification.accuracy, Some(0.5));
    let errors: Vec<_> =
        report.results().filter_map(|(_, answer)| Some(answer.err()?.kind())).collect();
    assert_eq!(errors, [CallErrorKind::InvalidResponse, CallErrorKind::Exception]);
    let order =
        report.checks().iter().find(|check| check.gate == "option_order.max_violation_rate");
    assert_eq!((order.unwrap().status, report.status()), (Status::Pass, Status::Fail));
    assert_eq!(*stages.lock().unwrap(), ["cases", "option_order", "irrelevant_context", "pairs"]);

    let folder = Folder::new();
    report.save(&folder.path("r.json")).unwrap();
    assert_eq!(
        Report::read(Source::open(folder.path("r.json")).unwrap()).unwrap().metrics(),
        report.metrics()
    );
}

#[test]
fn a_stopped_session_has_the_answers_so_far() {
    let folder = Folder::new();
    let session = Arc::new(Session::default().saving_to(folder.path("answers")));
    let stopper = Arc::clone(&session);
    let backend = Backend::custom("mine", move |request: &Request<'_>| {
        if request.id() == "t03" {
            stopper.stop();
        }
        Ok(generous(request))
    });
    let options = Options { max_concurrency: Some(1), ..Options::default() };
    assert!(matches!(evaluate(&backend, &options, &session), Err(Error::Interrupted)));
    assert!(session.close(false).unwrap()[0].starts_with("kept 3 answers"));
}

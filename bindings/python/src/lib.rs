//! `curbi_gate._native`: Python's values in, the crate's results out. `_native.pyi` has the types.

mod adapter;
mod error;
mod gate;
mod json;
mod log;
mod values;

#[pyo3::pymodule]
mod _native {
    #[pymodule_export]
    use crate::adapter::{Routing, check_action, compile, normalize, receipt, route};
    #[pymodule_export]
    use crate::gate::{Asking, Exchange, Gate, Judged, Request, lint, wait_for_all};
    #[pymodule_export]
    use crate::json::check_plain;
    #[pymodule_export]
    use crate::log::{Log, after_fork, before_fork};
}

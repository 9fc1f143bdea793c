//! Statistics for calibration and evaluation.

//! Chooses a threshold with a statistical guarantee.

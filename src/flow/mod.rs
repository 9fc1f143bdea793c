//! Sends doubtful cases to Flow for a second judgment.

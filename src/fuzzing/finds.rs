//! What fuzzing has found, each at its smallest.

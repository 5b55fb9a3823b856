//! Finding past work by words and by meaning.

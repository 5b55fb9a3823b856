//! Pure functions of text. Nothing here reads a file, the clock or the environment.
//!
//! ```
//! assert_eq!(ctx_text::words::terms("Parsing the HTTPHeaders"), ["pars", "http", "header"]);
//! ```

pub mod boilerplate;
pub mod budget;
pub mod command;
pub mod intent;
pub mod language;
pub mod lexicon;
pub mod markdown;
mod named_enum;
pub mod output;
pub mod prose;
pub mod quote;
pub mod redact;
pub mod request;
pub mod shell;
pub mod stop_words;
pub mod terms;
pub mod text;
pub mod words;

//! Source text in, symbols and references out.

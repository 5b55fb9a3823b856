//! What only an agent's processes tell.

use crate::base::client::Client;

/// The command line of the agent that started this hook.
pub fn client_arguments() -> Vec<String> {
    Client::parent().map(Client::arguments).unwrap_or_default()
}

/// Whether the agent was started with `-p` or `--prompt`, to answer one prompt and end.
pub fn has_prompt_flag() -> bool {
    client_arguments().iter().any(|word| word == "-p" || word.split('=').next() == Some("--prompt"))
}

pub fn is_running(pid: u32) -> bool {
    Client::with_pid(pid).is_some()
}

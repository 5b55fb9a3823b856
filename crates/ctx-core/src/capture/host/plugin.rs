//! What the agents share whose hooks are started by a plug-in of ctx's, through `hooks/ctx/bridge.ts`.

use super::reply::{fields, printed};
use super::{Payload, Reply, Usage};

pub fn render(reply: &Reply) -> String {
    printed(fields([
        ("context", reply.for_model()),
        ("notice", reply.for_user()),
        ("ask", reply.ask.clone()),
        ("summariser", reply.summariser.clone()),
    ]))
}

pub fn is_scripted(payload: &Payload) -> bool {
    payload.fields.get("scripted").is_true()
}

pub fn usage(payload: &Payload) -> Option<Usage> {
    Some((payload.fields.get("context_window").get("used").number()?, payload.window))
}

pub fn compaction_point(payload: &Payload) -> Option<u64> {
    payload.fields.get("context_window").get("compacts_at").number().filter(|point| *point > 0)
}

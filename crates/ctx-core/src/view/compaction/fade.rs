//! What goes when even the words are too many: old calls first, then the agent's words, and the user's last.

use ctx_text::lexicon::{Cue, Wording};
use ctx_text::quote::{GAP, Quote};

use super::part::{Part, Voice};
use crate::capture::host;
use crate::capture::host::window::{CallPurpose, WindowMessage};
use crate::view::brief::fading;

/// The words of so many last turns never fade.
const RECENT_TURNS: usize = 2;
/// The bytes for a message of the last turn, at each try. Older turns get less.
const SCALES: [usize; 8] = [32_000, 16_000, 8_000, 4_000, 2_000, 1_000, 500, 0];
/// With fewer bytes a reply is left out. A request always has this many, and its lasting sentences.
const LEAST_REPLY: usize = 90;
const LEAST_REQUEST: usize = 320;

pub fn to_fit(parts: &mut [Part], messages: &[WindowMessage], limit: usize) {
    let mut total: usize = parts.iter().map(|part| part.tokens(messages)).sum();
    let mut change = |part: &mut Part, change: &dyn Fn(&mut Part)| {
        if total > limit {
            total -= part.tokens(messages);
            change(part);
            total += part.tokens(messages);
        }
    };
    for part in parts.iter_mut().filter(|part| part.is_old && !part.keeps_own) {
        change(part, &|part| part.calls.retain(|(call, _)| call.purpose == CallPurpose::Dialogue));
    }
    let mut ages: Vec<_> = (parts.iter().rev())
        .scan(0, |age, part| Some(std::mem::replace(age, *age + usize::from(part.voice == Voice::User))))
        .collect();
    ages.reverse();
    for is_users in [false, true] {
        for scale in SCALES {
            for (part, age) in parts.iter_mut().zip(&ages).filter(|(_, age)| **age >= RECENT_TURNS) {
                let room = (scale as f32 * fading(*age as f32)) as usize;
                if (part.voice == Voice::User) == is_users && !(part.voice == Voice::Agent && part.keeps_own)
                {
                    change(part, &|part| {
                        if is_users { cut_request(part, room) } else { cut_reply(part, room) }
                    });
                }
            }
        }
    }
}

fn cut_reply(part: &mut Part, room: usize) {
    if part.text.len() > room {
        part.text = if room < LEAST_REPLY { GAP.to_owned() } else { Quote::of(&part.text).cut(room) };
        part.keeps_own = false;
    }
}

/// At the last try, its images and attached files go too.
fn cut_request(part: &mut Part, room: usize) {
    part.keeps_own &= room > 0;
    let room = room.max(LEAST_REQUEST);
    if part.text.len() > room
        && let Some(request) = host::request(&part.text)
    {
        let words = request.searchable_text().unwrap_or_default();
        let quote = Quote::of_request(&words, |sentence| Wording::of(sentence).has(Cue::Lasting));
        (part.text, part.keeps_own) = (quote.cut(room + quote.lasting_len()), false);
    }
}

//! What is remembered of a conversation's use of its window.

use serde::{Deserialize, Serialize};

pub const TIERS: [u64; 3] = [50, 70, 85];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Meter {
    pub model: Option<String>,
    pub window: Option<u64>,
    /// The agent's own setting of where to compact.
    pub compact_window: Option<u64>,
    /// The tokens in use, if the agent tells its hooks.
    pub reported: Option<u64>,
    /// The highest tier announced since the last compaction, and the usage then.
    pub tier: u64,
    pub tier_tokens: u64,
    /// The usage at which a compaction began in the background. Until usage is below it, that has not ended.
    pub compacting_from: Option<u64>,
    /// The transcript's length at the last compaction. Usage before it is stale.
    pub floor: u64,
}

#[derive(Clone, Copy, Debug)]
pub struct Reading {
    pub used: u64,
    pub point: u64,
}

impl Reading {
    pub fn percent(self) -> u64 {
        self.used.saturating_mul(100) / self.point.max(1)
    }
}

impl Meter {
    /// The tier that this reading is the first to reach.
    pub fn advance(&mut self, reading: Reading) -> Option<u64> {
        let tier = TIERS.into_iter().rfind(|tier| reading.percent() >= *tier).unwrap_or(0);
        let is_new = tier > self.tier;
        // Usage that has grown into a lower tier means that the window is larger than was assumed.
        if is_new
            || (tier < self.tier && reading.used > self.tier_tokens.saturating_add(self.tier_tokens / 10))
        {
            (self.tier, self.tier_tokens) = (tier, reading.used);
        }
        is_new.then_some(tier)
    }

    /// Whether usage has fallen as only a compaction makes it fall.
    pub fn has_dropped(&self, reading: Reading) -> bool {
        self.tier > 0 && reading.used < self.tier_tokens / 2
    }
}

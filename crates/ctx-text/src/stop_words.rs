//! The one table of words that say nothing of a text's subject. Each reader names the kind that it sets aside.

use std::sync::OnceLock;

use rustc_hash::FxHashSet;

#[derive(Clone, Copy)]
pub enum StopWords {
    /// What no text is about. Never indexed.
    Grammar,
    /// Stems that any request about code may hold.
    Request,
    /// Stems of routine work, which needs nothing from the past.
    Chore,
    /// Stems of handing work in: what is left of "open a draft PR".
    Delivery,
    /// Stems that make a sentence an instruction.
    Manner,
    /// Words that any piece of advice may hold.
    Advice,
    /// Words that say what kind of change is wanted, and not where.
    Task,
}

const TABLE: [&str; 7] = [
    // Grammar
    "a about also am an and any are as at be been being but by can could d did do does for from had has \
        have he her here him his how i if in into is it its just let ll m me my of on or our please re s she \
        should so some t than that the their them then there these they this those to us ve was we were what \
        when where which who why will with would you your",
    // Request
    "add all again hello hey hi ahead back better bit both branch bug build carri chang check clean code \
        come commit continu creat current done dont earlier els error everyth fail file find fine finish \
        first fix get give go good great implement issu keep know last leav left let like look make may mayb \
        more much need new next no not now off ok okay one onli other out over pick pr proceed push put \
        realli remain remov rest resum review right run same see seem show someth sound start step still \
        stop sure take task tell test thank thing think tri two up updat use want way well work write yeah \
        yep yes",
    // Chore
    "amend appli approv brew bump cargo cd checkout cherri ci cmd command comment compil delet dev diff \
        docker draft execut fetch fmt forc format fresh gh git hello hey hi instal latest lgtm lint linter \
        list local log ls main master merg messag mise npm npx open origin output perfect pip pnpm prettier \
        print pull pytest quick rebas remot rerun reset resolv restart retri revert save server squash stage \
        stash status suit summar summari switch sync typecheck typo undo unit upstream yarn conflict \
        feedback address nice cool awesom descript titl folder directori today morn help explain mean anoth \
        time mine launch rais repli respond got failur togeth sha prs pls re try wip ship",
    // Delivery
    "draft open pull request lint doubl amend format readi mark exit cool pleas handoff",
    // Manner
    "actual after allow alway ani anymor anyth avoid befor don disregard feel forget free ignor instead \
        longer mind must never nevermind prefer rather rememb rule said scratch stick told touch until yet",
    // Advice
    "use try approach attempt always must need needed no not never don dont doesn didn instead rather \
        again make sure ensure via work now new all every each one only before after still more other up out \
        off over get thing way first next step like want really ok okay yes actually longer anymore ever \
        through own same e g etc allowed required either both going go keep remember won isn anything \
        everything something rely run",
    // Task
    "add added adding adds allow avoid better bug change changed changes commit correct correctly doesn \
        don ensure feat feature fix fixed fixes implement improve instead issue make more not now only perf \
        prevent properly refactor remove simplify support test tests update use used using work",
];

impl StopWords {
    pub fn has(self, word: &str) -> bool {
        static SETS: [OnceLock<FxHashSet<&str>>; TABLE.len()] = [const { OnceLock::new() }; TABLE.len()];
        SETS[self as usize].get_or_init(|| self.text().split(' ').collect()).contains(word)
    }

    pub fn text(self) -> &'static str {
        TABLE[self as usize]
    }
}

//! The one table of wordings that ctx knows. A cue may give a quote room, or choose what to look up. It never labels,
//! removes or overrules anything, so a miss costs little, and is not mended by adding its words here.

use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::words;

macro_rules! lexicon {
    ($($(#[$doc:meta])* $cue:ident = $phrases:literal;)*) => {
        #[derive(Clone, Copy)]
        pub enum Cue { $($(#[$doc])* $cue),* }
        const TABLE: &[&str] = &[$($phrases),*];
    };
}

lexicon! {
    /// The user may mean it for longer than one turn.
    Lasting = "never,always,dont,do not,must,mustnt,shouldnt,should not,no new,no more,no need,avoid,from now on,\
        going forward,make sure,keep,stay,leave,stick,prefer,instead,rather than,remember,until,stop,no longer,\
        not allowed,should only,only use,不要,必须,永远,始终";
    /// Something is owed, or is a condition.
    Owed = "still,remaining,remains,left,todo,to do,next,not yet,pending,follow up,missing,however,caveat,acceptance,\
        criteria,requirements,constraints,下一步";
    /// A cause or a choice.
    Reasoned = "root cause,caused by,turns out,because,the issue,the problem,the bug,the cause,the fix,instead of,\
        rather than,decided,decision,chose,went with,recommend,recommendation,reverted,didnt work,bottom line,原因,决定";
    /// An agent announces its next tool call.
    Narration = "let me,lets,ill,i will,im going to,i need to";
    /// What may stand before the words that open a sentence.
    LeadIn = "ok,okay,alright,right,so,now,and,but,also,well,anyway,good,great,cool,thanks,hi,hey,please,then,just,\
        oh,actually,yes,yeah,no,hmm,again,wait";
    /// The same before a request for something.
    Asking = "next,lets,let,us,me,im,i,am,we,are,were,want,would,id,like,need,time,to,can,could,you";
    /// What may come between a phrase and its subject.
    LeadOut = "where,i,we,left,off,on,with,about,the,that,my,our,work,working,from,yesterday,to,for,regarding";
    Nod = "yes,y,yeah,yep,sure,ok,okay,go on,go ahead,continue,proceed,do it,do that,lets do,sounds good,lgtm,\
        carry on,keep going,both,option,the first,the second,no,nope,好,继续,是,可以";
    Greeting = "hi,hello,hey,hiya,yo,howdy,morning,afternoon,evening,thanks,thank,thx,ty,cheers,appreciate,\
        appreciated,bye,goodbye,nice,great,awesome,perfect,cool,excellent,how are you,are you there,im back,你好,谢谢";
    AroundGreeting = "a,again,all,and,claude,codex,for,gemini,good,help,i,is,it,job,lot,many,much,oh,ok,okay,really,\
        so,that,thats,the,there,very,was,work,you,your";
    CarryingOn = "continue,carry on,keep going,go on,resume,pick up,picking up,where were we,where was i,left off,\
        next step,whats next,whats left,what is next,the rest,the remaining,as planned,the plan,as discussed,继续";
    NewTask = "new task,a new task,different task,a different task,unrelated,on an unrelated,something else,\
        something different,something unrelated,for something,lets do something,new topic,switching gears";
    /// A first word that answers something.
    Replying = "but,and,also,yes,yeah,yep,no,nope,ok,okay,hmm,so,great,good,thanks,sorry,oh,ah,wait,actually,then";
    PointingBack = "it,its,those,them,these,again,also,too,still,same,instead,above";
    /// These point back only near the start: "review this branch".
    Pointing = "this,that,thats";
    Earlier = "yesterday,week,night,before,lately,recently,today,morning";
    Declining = "dont search,do not search,no need to search,without searching,no search,dont recall,do not recall,\
        no recall,skip recall,without recall,dont look up,do not look up,dont look anything up,dont check history,\
        dont check the history,dont use memory,dont use your memory,do not use memory,ignore previous work,\
        ignore past work,ignore earlier work,ignore the history,no history,no past context,fresh eyes,不要搜索,不用搜索";
    /// What starts another clause.
    Joining = "and,but,just,then,with,without";
    /// What a user may decline to have searched.
    Past = "history,memory,memories,past,previous,earlier,old,conversations,sessions,notes,context,work,anything,first,\
        now,time,ctx,needed";
    OpenThreads = "what was i working on,what were we working on,what was i doing,what were we doing,\
        what have i been working on,what have we been working on,what am i working on,what are we working on,\
        what i was working on,what we were working on,what did i work on,what did we work on,where was i,where were we,\
        where did i leave off,where did we leave off,open threads,my loose ends,what did i leave unfinished,我之前在做什么";
    Thought = "what do i think about,what do i think of,what do we think about,what did i think about,\
        what did i think of,what did we think about,what are my thoughts on,what were my thoughts on,my thinking on,\
        my thinking about,our thinking on,what is my take on,whats my take on,what have i said about,what did i say about,\
        where do i stand on,where do we stand on,what do we know about,what do i know about,what have we learned about,\
        what did we learn about,what did i learn about";
    Returning = "back to,back on,go back to,going back to,get back to,getting back to,come back to,\
        coming back to,circle back to,circling back to,switch back to,switching back to,return to,returning to,\
        picking up,pick up,picking back up,pick back up,resume,resuming,revisit,revisiting,continue with,continuing with,\
        continue on,continuing on,continue working on,continue the work on,carry on with,回到";
    /// "Back to the findings before" stays within the conversation.
    Above = "before,above,previous";
    Switching = "moving on to,move on to,moving onto,move onto,moving on,switching to,switch over to,\
        switching over to,switching gears to,switching gears,switch gears to,switch gears,switching topics to,\
        switching topics,switch topics to,changing topics,change of topic,shifting to,pivoting to,turning to,on to,onto";
    Deciding = "should i,should we,shall we,do we want to,do i want to,is it better to,would it be better to,\
        is it worth,is it a good idea to,does it make sense to,which is better,whats better,im thinking of,\
        im thinking about,i am thinking of,thinking about using,thinking of using,im considering,i am considering,\
        were considering,we are considering,im torn between,deciding between,decide between,decide whether,\
        pros and cons of,what did we decide,what did i decide,did we decide,did i decide,why did we choose,\
        why did i choose,why did we pick,why did we go with,wondering whether,wondering if we should,要不要,应该用";
    Choosing = "use,or,using";
    /// What follows is turned down, so a plan check looks elsewhere in the sentence.
    Negation = "not,no,never,dont,doesnt,didnt,cannot,cant,without,avoid,instead of,rather than,away from,stop,skip,\
        remove,drop,delete,replace,disable,eliminate,retire,revert,turn off,不要,禁止,避免,而不是";
    /// A heading over what a plan only tells of.
    Aside = "precedent,what failed,failed,dead ends,alternative,alternatives,rejected,non goals,out of scope,\
        scope boundaries,background,context,problem,current state,root cause,history,references,sources,risks,why,rationale";
    Planning = "make a plan,write a plan,create a plan,draft a plan,come up with a plan,propose a plan,\
        an implementation plan,lets plan,help me plan,plan out,plan how";
    /// One step follows another.
    Sequel = "then,finally,afterwards";
    /// Names under which other tools file unrelated work.
    CatchAll = "general,misc,default,main,master,events,current,unknown";
}

/// A cue's phrases by their first word. Those of scripts without spaces stand under the empty word.
type Phrases = FxHashMap<&'static str, Vec<&'static str>>;

impl Cue {
    fn starting(self, word: &str) -> &'static [&'static str] {
        static READ: [OnceLock<Phrases>; TABLE.len()] = [const { OnceLock::new() }; TABLE.len()];
        let phrases = READ[self as usize].get_or_init(|| {
            let mut phrases = Phrases::default();
            for phrase in TABLE[self as usize].split(',') {
                let first = if phrase.is_ascii() { phrase.split(' ').next().unwrap_or(phrase) } else { "" };
                phrases.entry(first).or_default().push(phrase);
            }
            phrases
        });
        phrases.get(word).map_or(&[], Vec::as_slice)
    }

    pub fn is(self, word: &str) -> bool {
        self.starting(word).contains(&word)
    }
}

/// A text's words in lower case without apostrophes, each with where it starts.
pub struct Wording<'a> {
    text: &'a str,
    words: Vec<(usize, String)>,
}

impl<'a> Wording<'a> {
    pub fn of(text: &'a str) -> Self {
        Self { text, words: words::spoken(text).collect() }
    }

    pub fn has(&self, cue: Cue) -> bool {
        self.find(cue, usize::MAX).is_some()
    }

    /// Whether it opens with the cue, once "ok, and please" is set aside.
    pub fn opens_with(&self, cue: Cue) -> bool {
        self.find(cue, self.lead_in() + 1).is_some()
    }

    /// The bytes of the first and longest phrase that starts among the first `starts` words, up to the next word.
    pub fn find(&self, cue: Cue, starts: usize) -> Option<Range<usize>> {
        let spaced = self.words.iter().enumerate().take(starts).find_map(|(place, (start, word))| {
            let after = cue.starting(word).iter().filter_map(|phrase| self.after(place, phrase)).max()?;
            Some(*start..self.words.get(after).map_or(self.text.len(), |(next, _)| *next))
        });
        if spaced.is_some() || self.text.is_ascii() {
            return spaced;
        }
        let found =
            cue.starting("").iter().filter_map(|phrase| Some((self.text.find(phrase)?, phrase.len())));
        found
            .min()
            .filter(|(start, _)| *start == 0 || starts == usize::MAX)
            .map(|(start, length)| start..start + length)
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.words.iter().map(|(_, word)| word.as_str())
    }

    pub fn word_count(&self) -> usize {
        self.words.len() + self.text.chars().filter(|c| words::is_unspaced(*c)).count() / 2
    }

    fn lead_in(&self) -> usize {
        self.words().take_while(|word| Cue::LeadIn.is(word)).count()
    }

    /// The place of the word after the phrase, if the phrase stands at `place`.
    fn after(&self, place: usize, phrase: &str) -> Option<usize> {
        let step = |place: usize, word: &str| (self.words.get(place)?.1 == word).then_some(place + 1);
        phrase.split(' ').try_fold(place, step)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cue_matches_whole_words_however_they_are_typed() {
        assert!(Wording::of("Please DON’T push").has(Cue::Lasting));
        assert!(Wording::of("请不要推送").has(Cue::Lasting));
        assert!(!Wording::of("the keeper is nevertheless fine").has(Cue::Lasting));
        assert!(Wording::of("ok, now let me look").opens_with(Cue::Narration));
        assert!(!Wording::of("it will not let me in").opens_with(Cue::Narration));
    }
}

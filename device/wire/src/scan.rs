//! The steps that the parsers of the format grammars take through their text.

/// A parser that takes its text from the front.
pub trait Scan<'a> {
    /// The text that has not been taken yet.
    fn rest(&mut self) -> &mut &'a str;

    /// Takes `prefix`, if the text starts with it.
    fn eat(&mut self, prefix: &str) -> bool {
        let rest = self.rest();
        rest.strip_prefix(prefix)
            .map(|after| *rest = after)
            .is_some()
    }

    /// Takes characters for as long as `keep` holds.
    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken;
        (taken, *rest) = rest.split_at(rest.find(|c| !keep(c)).unwrap_or(rest.len()));
        taken
    }
}

//! The variables that unparsed tokens may refer to. It errs on the side of "may".

use proc_macro2::{Ident, Spacing, TokenStream, TokenTree};
use std::collections::HashSet;
use syn::ext::IdentExt;

#[derive(Default)]
pub struct Mentions {
    all: HashSet<String>,
    /// The fields and methods, which are not in `all`.
    members: HashSet<String>,
    /// Those in the pattern of a `let`.
    rebound: HashSet<String>,
    /// Those that have a field on the left of an `=`.
    assigned: HashSet<String>,
}

impl Mentions {
    pub fn of(tokens: TokenStream) -> Self {
        let mut mentions = Self::default();
        mentions.scan(tokens, false);
        mentions
    }

    pub fn has(&self, variable: &Ident) -> bool {
        self.all.contains(&spelling(variable))
    }

    pub fn has_member(&self, name: &Ident) -> bool {
        self.members.contains(&spelling(name))
    }

    pub fn has_keyword(&self, keyword: &str) -> bool {
        self.all.contains(keyword)
    }

    pub fn rebinds(&self, variable: &Ident) -> bool {
        self.rebound.contains(&spelling(variable))
    }

    pub fn assigns_a_field_of(&self, variable: &Ident) -> bool {
        self.assigned.contains(&spelling(variable))
    }

    /// Whether the tokens do nothing but pass `variable` along.
    pub fn is_only(&self, variable: &Ident) -> bool {
        self.has(variable)
            && self.all.iter().filter(|it| !["let", "mut"].contains(&it.as_str())).count() == 1
    }

    fn scan(&mut self, tokens: TokenStream, is_all_pattern: bool) {
        let (mut dots, mut in_pattern) = (0, is_all_pattern);
        // The variable that the current chain of fields starts at.
        let mut root = None;
        for token in tokens {
            match &token {
                TokenTree::Ident(ident) if dots != 1 => root = Some((spelling(ident), false)),
                TokenTree::Punct(punct) if punct.as_char() == '.' => {
                    root.iter_mut().for_each(|it| it.1 = true)
                }
                TokenTree::Punct(punct) if punct.spacing() == Spacing::Joint => {}
                TokenTree::Punct(punct) if punct.as_char() == '=' => {
                    self.assigned.extend(root.take().filter(|it| it.1).map(|it| it.0));
                }
                TokenTree::Punct(_) | TokenTree::Group(_) => root = None,
                TokenTree::Ident(_) | TokenTree::Literal(_) => {}
            }
            match &token {
                TokenTree::Group(group) => self.scan(group.stream(), in_pattern),
                // After one dot it is a field; after two, the end of a range.
                TokenTree::Ident(ident) if dots != 1 => {
                    self.rebound.extend(in_pattern.then(|| spelling(ident)));
                    self.all.insert(spelling(ident));
                    in_pattern |= ident == "let";
                }
                TokenTree::Ident(member) => _ = self.members.insert(spelling(member)),
                TokenTree::Punct(punct) if "=;".contains(punct.as_char()) => {
                    in_pattern = is_all_pattern
                }
                TokenTree::Literal(literal) => self.scan_format_string(&literal.to_string()),
                _ => {}
            }
            let is_dot = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '.');
            dots = if is_dot { dots + 1 } else { 0 };
        }
    }

    fn scan_format_string(&mut self, text: &str) {
        let placeholders = text.split('{').skip(1).filter_map(|rest| rest.split('}').next());
        let is_separator = |c: char| c != '_' && !c.is_alphanumeric();
        self.all
            .extend(placeholders.flat_map(|inside| inside.split(is_separator)).map(String::from));
    }
}

fn spelling(variable: &Ident) -> String {
    variable.unraw().to_string()
}

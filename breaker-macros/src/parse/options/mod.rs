//! Parses `name = value, ...`, keeping the user's tokens beside each value.

mod vocabulary;

use crate::{nearest::nearest, tokens::keep_fragments_whole};
use proc_macro2::{Ident, Span, TokenStream};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, Result, Token};
pub use vocabulary::{Kind, Scope};
use vocabulary::{WORDS, Word};

/// One option as it was written.
#[derive(Clone)]
pub struct Argument {
    pub word: &'static Word,
    pub key: Ident,
    pub value: Expr,
}

impl Argument {
    /// An error with the caret on the option's name.
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::new(self.key.span(), message)
    }

    /// An error with the caret on the value, saying what it should be.
    pub fn takes(&self, form: &str) -> Error {
        let Word { name, example, .. } = self.word;
        let message = format!("`{name}` takes {form}, such as `{name} = {example}`");
        Error::new_spanned(&self.value, message)
    }
}

/// Known options, each at most once, in the order written.
pub struct Options(pub Vec<Argument>);

impl Options {
    pub fn read(tokens: TokenStream) -> Result<Self> {
        syn::parse2(keep_fragments_whole(tokens))
    }

    pub fn get(&self, name: &str) -> Option<&Argument> {
        self.0.iter().find(|argument| argument.word.name == name)
    }

    pub fn take(&mut self, name: &str) -> Option<Argument> {
        let place = self.0.iter().position(|argument| argument.word.name == name)?;
        Some(self.0.remove(place))
    }
}

impl Parse for Options {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let mut options = Self(Vec::new());
        while !input.is_empty() {
            let argument: Argument = input.parse()?;
            let name = argument.word.name;
            if options.get(name).is_some() {
                return Err(argument.error(format!("`{name}` is given twice; keep one")));
            }
            options.0.push(argument);
            if !input.is_empty() && input.parse::<Token![,]>().is_err() {
                return Err(input.error(format!("expected a comma after the value of `{name}`")));
            }
        }
        Ok(options)
    }
}

impl Parse for Argument {
    fn parse(input: ParseStream<'_>) -> Result<Self> {
        let key = Ident::parse_any(input).map_err(|error| {
            Error::new(error.span(), "expected an option, such as `threshold = 3`")
        })?;
        let word = vocabulary::find(&key.to_string()).ok_or_else(|| unknown(&key))?;
        let needs_value = |span: Span| {
            let Word { name, example, .. } = word;
            Error::new(span, format!("`{name}` needs a value, such as `{name} = {example}`"))
        };
        if input.parse::<Token![=]>().is_err() || input.is_empty() || input.peek(Token![,]) {
            return Err(needs_value(key.span()));
        }
        Ok(Self { word, key, value: input.parse()? })
    }
}

fn unknown(key: &Ident) -> Error {
    if key == "skip" {
        let message = "`skip` stands alone, on a method of an `impl` block that has the attribute";
        return Error::new(key.span(), message);
    }
    let advice = match suggest(&key.to_string()) {
        Some(Word { name, example, .. }) => format!("did you mean `{name} = {example}`?"),
        None => {
            let names: Vec<_> = WORDS.iter().map(|word| word.name).collect();
            format!("the options are {}", names.join(", "))
        }
    };
    Error::new(key.span(), format!("unknown option `{key}`; {advice}"))
}

/// The option that `unknown` is a typo of, or that another library calls so.
fn suggest(unknown: &str) -> Option<&'static Word> {
    let spellings = |word: &Word| word.elsewhere.split_whitespace().chain([word.name]);
    let nearest = nearest(unknown, WORDS.iter().flat_map(spellings))?;
    WORDS.iter().find(|word| spellings(word).any(|spelling| spelling == nearest))
}

#[test]
fn each_name_in_the_migration_table_leads_to_the_option_of_its_row() {
    let page = std::fs::read_to_string("../breaker-runtime/docs/migrating.md").unwrap();
    let names = |cell: &str| -> Vec<String> {
        let quoted = cell.split('`').skip(1).step_by(2);
        quoted.map(|it| it.split([' ', '(']).next().unwrap().to_owned()).collect()
    };
    let mut suggested = 0;
    for (ours, theirs) in page.lines().filter_map(|line| line.strip_prefix("| `")?.split_once('|'))
    {
        let ours = names(&format!("`{ours}"));
        for (name, word) in names(theirs).iter().filter_map(|name| Some((name, suggest(name)?))) {
            assert!(ours.iter().any(|it| it == word.name), "`{name}` leads to `{}`", word.name);
            suggested += 1;
        }
    }
    assert!(suggested >= 30, "{suggested}");
}

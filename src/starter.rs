//! A first policy, with comments, from a request that the user already sends.

use std::fmt::{self, Display, Formatter};

use crate::ask::{Layout, Question, Sent};
use crate::json::{AsWritten, Document, Each, Json, Value, to_line};
use crate::policy::alias_stem;
use crate::record::Provider;
use crate::text::{Printable, did_you_mean, nearest, separated};

/// How vendors' models are named, the more particular first.
const MODELS: [(&str, Provider); 9] = [
    ("jev-", Provider::TYPESAFE),
    ("fastino/", Provider::FASTINO),
    ("gpt-", Provider::OPENAI),
    ("clef", Provider::CLOUDFLARE),
    ("pplx-", Provider::PERPLEXITY),
    ("gemini-", Provider::GOOGLE),
    ("typesafe-ai/", Provider::VERCEL),
    ("typesafe/", Provider::OPENROUTER),
    ("~typesafe/", Provider::OPENROUTER),
];

// The policy's longer comments.
const QUESTIONS: &str = "What the model is asked. An answer to any other wording is held.";
const ACT_AT: &str = "the least probability to act on; curbi calibrate --write sets it";
const ALIAS: &str =
    "This name moves from one release to the next. Calibrating adds the one that answered.";
const OPTION: &str = "The option that permits the operation. For a veto, such as \"is it fraud?\", that is \"false\".";
const GATE: &str =
    "What guards each operation, said a second time so that one slip cannot remove a guard.";
const SUBJECT_AT: &str = "where a request holds the subject, with the arguments beside it";
const ONCE_PER: &str = "with a log, a second one goes to a person, whatever its arguments";

/// What `curbi init` is told besides the request.
#[derive(Debug, Clone)]
pub struct Choices {
    /// Who is asked, where the model's name does not show it.
    pub provider: Option<Provider>,
    /// The operation to guard.
    pub operation: String,
    /// Each question and option that must be sure. None is guessed: a yes to "is it fraud?" must not pay.
    pub permits: Vec<(String, String)>,
}

/// A request from which no policy can be written.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct StarterError(String);

/// A policy that never acts until it is calibrated. `Display` gives its YAML.
#[derive(Debug)]
pub struct Starter {
    choices: Choices,
    provider: Provider,
    model: String,
    questions: Vec<(String, Question)>,
    /// The state's member that looks like an id, and those that hold numbers.
    subject: Option<String>,
    numbers: Vec<(String, String)>,
}

impl Starter {
    /// Reads a request in any provider's shape.
    ///
    /// # Errors
    ///
    /// If it is no request, its provider is not known, or a permit names none of its options.
    pub fn new(request: &[u8], choices: Choices) -> Result<Self, StarterError> {
        let document =
            Document::parse(request).map_err(|error| StarterError(error.with_offset()))?;
        let root = document.root();
        let not_a_request = || StarterError("not a request: it needs a model and questions".into());
        let model = root.get("model").and_then(Value::as_str).ok_or_else(not_a_request)?;
        let is_wrapped = root.get("input").is_some_and(|input| input.get("questions").is_some());
        let named =
            || MODELS.into_iter().find(|(start, _)| model.starts_with(start)).map(|(_, it)| it);
        let provider = (choices.provider.clone())
            .or_else(|| is_wrapped.then_some(Provider::CLOUDFLARE))
            .or_else(named)
            .ok_or_else(|| {
                StarterError(format!("say with --provider who serves the model {model}"))
            })?;

        let sent = Sent::new(&provider, root);
        if (sent.layout == Layout::Openai)
            != root.get("questions").is_some_and(|it| it.as_array().is_some())
        {
            return Err(StarterError(format!(
                "{provider} is no provider's label; for a server of your own, use compatible:NAME"
            )));
        }
        let mut questions = Vec::new();
        sent.each_question(|id, wording| {
            if wording.get("type").and_then(Value::as_str) != Some("box") {
                let question = Question::read(wording)
                    .map_err(|error| StarterError(format!("question {id}: {error}")))?;
                questions.push((id.to_owned(), question));
            }
            Ok(())
        })?;
        if questions.is_empty() {
            return Err(not_a_request());
        }

        let state = sent.state().and_then(|(holder, name)| holder.get(name));
        let inside = state.and_then(Value::as_utf8).and_then(|text| Document::parse(text).ok());
        let members =
            inside.as_ref().map(Document::root).or(state).into_iter().flat_map(Value::members);
        let is_id = |name: &str| name == "id" || name.ends_with("_id") || name.ends_with("Id");
        let numbers = members.clone().filter(|(name, _)| !is_id(name));
        let starter = Self {
            subject: members
                .clone()
                .map(|(name, _)| name)
                .find(|name| is_id(name))
                .map(str::to_owned),
            numbers: numbers
                .filter_map(|(name, it)| Some((name.into(), it.as_number_text()?.into())))
                .collect(),
            model: model.to_owned(),
            choices,
            provider,
            questions,
        };
        starter
            .choices
            .permits
            .iter()
            .try_for_each(|(id, option)| starter.check_permit(id, option))?;
        Ok(starter)
    }

    /// What the user should do now, a step a line, given the `file` that the policy is in.
    pub fn next_steps(&self, file: &str) -> String {
        let guards = self.guards();
        let question = guards
            .first()
            .copied()
            .or_else(|| Some(&self.questions.first()?.0))
            .unwrap_or_default();
        let choose = format!(
            "Say which answers permit the operation: fill in operations and gate in {file}, or run this again with --permit {question}=OPTION"
        );
        let steps = [
            format!("Check subject_at and at_most in {file}"),
            format!(
                "Calibrate on labelled answers: curbi calibrate DATA --accuracy 0.95 --policy {file} --question {question} --write"
            ),
            format!("Look for mistakes: curbi lint {file}"),
        ];
        let steps = guards.is_empty().then_some(choose).into_iter().chain(steps).zip(1..);
        let steps: Vec<_> =
            steps.map(|(step, number)| format!("{number}. {}", Printable(step))).collect();
        format!("It permits nothing yet. Next:\n{}", steps.join("\n"))
    }

    fn check_permit(&self, id: &str, option: &str) -> Result<(), StarterError> {
        let ids = self.questions.iter().map(|(id, _)| id.as_str());
        match self.questions.iter().find(|(known, _)| known == id) {
            None => Err(StarterError(format!(
                "it has no question {id}{}",
                did_you_mean(nearest(id, ids))
            ))),
            Some((_, question)) if question.options().any(|offered| offered == option) => Ok(()),
            Some((_, question)) => {
                let offered = separated(question.options(), ", ");
                Err(StarterError(format!("question {id} has no option {option}, only {offered}")))
            }
        }
    }

    fn permitting<'s>(&'s self, id: &'s str) -> impl Iterator<Item = &'s str> + Clone {
        self.choices
            .permits
            .iter()
            .filter(move |(question, _)| question == id)
            .map(|(_, option)| option.as_str())
    }

    fn guards(&self) -> Vec<&str> {
        self.questions
            .iter()
            .map(|(id, _)| id.as_str())
            .filter(|id| self.permitting(id).next().is_some())
            .collect()
    }

    fn write_decision(&self, id: &str, question: &Question, f: &mut Formatter<'_>) -> fmt::Result {
        let (provider, model) = (yaml(self.provider.as_str()), yaml(&self.model));
        let operation = yaml(&self.choices.operation);
        let (name, allowed) = (yaml(id), yaml(Each(question.options())));
        writeln!(f, "  {name}:\n    allowed: {allowed}\n    act_at: 1 # {ACT_AT}")?;
        if alias_stem(&self.model).is_some() {
            writeln!(f, "    # {ALIAS}")?;
        }
        writeln!(f, "    pin: [{{provider: {provider}, model: {model}}}]")?;
        let mut options = self.permitting(id).peekable();
        if options.peek().is_none() {
            return writeln!(f, "    # {OPTION}\n    # operations: {{OPTION: {operation}}}");
        }
        let mapped = options.map(|option| format!("{}: {operation}", yaml(option)));
        writeln!(f, "    operations: {{{}}} # the answers that permit it", separated(mapped, ", "))
    }

    fn write_gate(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut guards = self.guards();
        let off = if guards.is_empty() { "# " } else { "" };
        if guards.is_empty() {
            guards.extend(self.questions.iter().map(|(id, _)| id.as_str()));
        }
        let name = self.subject.as_deref().unwrap_or("id");
        let place = yaml(format!("/state/{}", name.replace('~', "~0").replace('/', "~1")));
        writeln!(f, "\n# {GATE}\n{off}gate:\n{off}  {}:", yaml(&self.choices.operation))?;
        writeln!(f, "{off}    requires: {}", yaml(Each(&guards)))?;
        writeln!(f, "{off}    subject_at: {place} # {SUBJECT_AT}")?;
        writeln!(f, "{off}    once_per: subject # {ONCE_PER}")?;
        let limits: Vec<_> =
            self.numbers.iter().map(|(name, number)| format!("{}: {number}", yaml(name))).collect();
        let limits = if limits.is_empty() { "cents: 50000".into() } else { limits.join(", ") };
        writeln!(f, "{off}    # at_most: {{{limits}}} # an action above this goes to a person")
    }
}

impl Display for Starter {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "# {QUESTIONS}\nquestions:")?;
        for (id, question) in &self.questions {
            writeln!(f, "  {}:", yaml(id))?;
            for (key, value) in question.root().members().filter(|(key, _)| *key != "name") {
                writeln!(f, "    {}: {}", yaml(key), yaml(AsWritten(value)))?;
            }
        }
        writeln!(f, "\n# How sure each answer must be, and from which model.\ndecisions:")?;
        self.questions
            .iter()
            .try_for_each(|(id, question)| self.write_decision(id, question, f))?;
        self.write_gate(f)
    }
}

/// A value on one line: a plain word bare, and anything else as JSON, which YAML reads too.
fn yaml(value: impl Json) -> String {
    let json = to_line(&value);
    let is_plain = |word: &&str| {
        word.starts_with(|c: char| c.is_ascii_lowercase() || c == '/')
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-./".contains(&byte))
            && ![
                "true", "false", "null", "yes", "no", "on", "off", "y", "n", "nan", "inf",
                "infinity",
            ]
            .iter()
            .any(|special| word.eq_ignore_ascii_case(special))
    };
    json.strip_prefix('"')
        .and_then(|it| it.strip_suffix('"'))
        .filter(is_plain)
        .unwrap_or(&json)
        .to_owned()
}

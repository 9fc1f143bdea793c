//! The question that a vendor is asked: the policy's, or else the contract's.

use serde_json::json;

use super::model::{Shown, their_label};
use crate::eval::contract::{Contract, DEFAULT_BACKEND};
use crate::eval::decision::{DecisionSpec, DecisionType};
use crate::eval::error::Result;
use crate::eval::json::{Each, Members, object, text};
use crate::eval::settings::backend::{Shape, VendorSettings};
use crate::eval::settings::properties::PropertyName;
use crate::json::{AsWritten, Json, Listed, Value, Verbatim, Writer, Written};
use crate::normalize::Dialect;
use crate::{Provider, Question, QuestionError};

/// The members in which a question of either shape has its options.
const OPTION_LISTS: [&str; 3] = ["criteria", "choices", "levels"];

/// What a vendor is asked, and by whose rules.
pub(super) struct Wording {
    pub(super) provider: Provider,
    question: Question,
    /// The policy that the question is from.
    policy: Option<String>,
    /// What a saved answer depends on, beyond the backend's settings.
    pub(super) identity: String,
    /// The decision's labels, as the vendor knows them.
    labels: Vec<String>,
    kind: DecisionType,
}

impl Wording {
    pub(super) fn new(contract: &Contract, name: &str, settings: &VendorSettings) -> Result<Self> {
        let (decision, policy) = (&contract.decision, contract.policy_question.as_ref());
        let place =
            if name == DEFAULT_BACKEND { "backend".into() } else { format!("backends.{name}") };
        let fault = |fault: &dyn std::fmt::Display| contract.fault(format!("{place}{fault}"));
        let labels = decision.labels().map(|label| their_label(&settings.label_map, label));
        let labels: Vec<_> = labels.map(String::from).collect();
        let pins = policy.iter().flat_map(|policy| &policy.pins);
        let mut pinned = pins.filter(|pin| pin.model == *settings.model).map(|pin| &pin.provider);
        let provider = match &settings.shape {
            Shape::Named(provider) => provider.clone(),
            Shape::Decisions => Provider::OPENAI,
            Shape::Systemone => match pinned.find(|pin| Dialect::of(pin.as_str()).is_some()) {
                Some(provider) => provider.clone(),
                None if settings.endpoint.url.url.path().ends_with("/ai/run") => {
                    Provider::CLOUDFLARE
                }
                // The most lenient rules that fit: only OpenRouter's let a score go without a legend.
                None if decision.kind == DecisionType::Score
                    && labels.len() <= Dialect::Openrouter.most_levels() =>
                {
                    Provider::OPENROUTER
                }
                None => Provider::compatible("server"),
            },
        };
        let question = match (policy, &settings.instructions) {
            (Some(policy), _) => Ok(policy.question.clone()),
            (None, Some(instructions)) => undescribed(decision, &labels, instructions, &provider),
            (None, None) => {
                let unless = "unless there is a decision.description or --policy";
                return Err(fault(&format!(".instructions: is required, {unless}")));
            }
        };
        let question = question.and_then(|question| {
            question.check_provider(&decision.name, &provider).map(|()| question)
        });
        let question =
            question.map_err(|cause| fault(&format!(": cannot be sent the question: {cause}")))?;
        let identity =
            policy.map_or(String::new(), |_| format!("{provider} {}", question.digest()));
        let policy = policy.map(|policy| policy.path.display().to_string());
        let wording = Self { provider, question, policy, identity, labels, kind: decision.kind };
        if !wording.has_the_labels() {
            let (question, policy) = (wording.question.to_json(), "the policy's question");
            return Err(
                contract.fault(format!("decision: {decision} does not fit {policy}, {question}"))
            );
        }
        Ok(wording)
    }

    /// A choice's options may be in any order, and a score's levels may be worded at length.
    fn has_the_labels(&self) -> bool {
        let (options, asked) = (self.question.options(), self.question.root());
        let is_label = |name: &str| self.labels.iter().any(|label| label == name);
        let is_misplaced = |(name, label): (&str, &String)| name != label && is_label(name);
        options.len() == self.labels.len()
            && match (self.kind, asked.get("type").and_then(Value::as_str)) {
                (DecisionType::Choice, Some("choice")) => options.clone().all(is_label),
                (DecisionType::Score, Some("score")) => {
                    !self.names().zip(&self.labels).any(is_misplaced)
                }
                (kind, asked) => {
                    kind == DecisionType::Noul && !matches!(asked, Some("choice" | "score"))
                }
            }
    }

    /// What a report says of it. The question is text, so that its options keep their order.
    pub(super) fn details(&self, settings: &VendorSettings) -> serde_json::Value {
        json!({
            "protocol": if self.is_openai() { "openai.decisions/v1" } else { "typesafe.systemone/v1" },
            "url": settings.endpoint.url.public(),
            "question": self.question.to_json(),
            "question_digest": self.question.digest(),
            "label_map": Some(&settings.label_map).filter(|map| !map.is_empty()),
            "policy": self.policy,
        })
    }

    pub(super) fn is_openai(&self) -> bool {
        Dialect::of(self.provider.as_str()).is_none()
    }

    /// Each option's name, and all that the question has for it.
    fn options(&self) -> impl Iterator<Item = (&str, Value<'_>)> {
        let (asked, is_choice) = (self.question.root(), self.kind == DecisionType::Choice);
        let list = OPTION_LISTS.iter().find_map(|member| asked.get(member));
        let entries = list.into_iter().flat_map(Value::children);
        self.question.options().zip(entries).map(move |(name, entry)| {
            (entry.as_str().filter(|_| !is_choice).unwrap_or(name), entry)
        })
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.options().map(|(name, _)| name)
    }

    /// A property that changed more than it claims to, or nothing, would measure nothing.
    pub(super) fn cannot_show(&self, property: PropertyName) -> Option<&'static str> {
        let differ = self.kind != DecisionType::Noul && !self.names().eq(&self.labels);
        match property {
            PropertyName::OptionOrder if differ => Some("needs the options in the policy's order"),
            PropertyName::LabelFormat if differ => {
                Some("needs the labels as the policy lists them")
            }
            _ => None,
        }
    }

    /// The question with its options reordered or respelled as `sent`, and their descriptions kept.
    pub(super) fn showing(
        &self,
        shown: &[Shown],
        sent: &[&str],
    ) -> Result<Question, QuestionError> {
        if self.kind == DecisionType::Noul || sent.iter().eq(&self.labels) {
            return Ok(self.question.clone());
        }
        let options: Vec<_> = self.options().collect();
        let options = sent.iter().zip(shown).map(|(&sent, shown)| (sent, options[shown.label]));
        let entry = |(sent, (name, entry)): (&str, (&str, Value<'_>))| {
            let mut entry: serde_json::Value =
                serde_json::from_str(&AsWritten(entry).to_text()).ok()?;
            let own =
                ["/value", "/label", ""].into_iter().find(|own| entry.pointer(own).is_some())?;
            if sent != name {
                *entry.pointer_mut(own)? = sent.into();
            }
            Some(entry)
        };
        let described =
            options.clone().map(|(sent, (_, description))| (sent, AsWritten(description)));
        let listed = text(&Each(options.map(entry)));
        let members = self.question.root().members().map(|(member, value)| {
            let (described, listed) = (&described, &listed);
            let write = move |out: &mut Writer| match value.as_object() {
                _ if !OPTION_LISTS.contains(&member) => AsWritten(value).write(out),
                Some(_) if self.kind == DecisionType::Choice => {
                    out.listed_object(described.clone());
                }
                _ => Verbatim(listed).write(out),
            };
            (member, Written(write))
        });
        Question::from_json(Listed(members).to_text())
    }
}

/// The question that a contract alone gives.
fn undescribed(
    decision: &DecisionSpec,
    labels: &[String],
    instructions: &str,
    provider: &Provider,
) -> Result<Question, QuestionError> {
    let asked = object! { r#type: decision.kind, instructions: instructions };
    match decision.kind {
        DecisionType::Noul => Question::new(&asked),
        DecisionType::Choice => {
            let criteria = Members(labels.iter().map(|label| (label, ())));
            Question::new(&object! { #[serde(flatten)] asked: asked, criteria: criteria })
        }
        DecisionType::Score if *provider == Provider::OPENAI => {
            let levels: Vec<_> = labels.iter().map(|label| json!({"label": label})).collect();
            Question::new(&object! { #[serde(flatten)] asked: asked, levels: levels })
        }
        DecisionType::Score => {
            Question::new(&object! { #[serde(flatten)] asked: asked, criteria: labels })
        }
    }
}

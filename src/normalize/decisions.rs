//! OpenAI's shape: questions and answers in two arrays of one length.

use smol_str::ToSmolStr;

use super::answer::{Answer, Member, YES_OR_NO, answer_yes_or_no, question_type};
use super::error::{Fault, List, ListProblem, Problem};
use crate::json::{Array, Object, Value};
use crate::record::{Builder, Draft, Header, Provider, QuestionType, Record, Stated};

pub(super) fn records(
    request: Value<'_>,
    response: Value<'_>,
    header: Header<'_>,
) -> Result<Vec<Record>, Fault> {
    let model = request.get("model").and_then(Value::as_str);
    let questions = request.get("questions").and_then(Value::as_array);
    let (model, questions) = model.zip(questions).ok_or(Fault::Request)?;
    if [Provider::FASTINO, Provider::TYPESAFE].contains(&header.provider) {
        return Err(Fault::DecisionsProvider(header.provider));
    }
    let answers = response.get("answers").and_then(Value::as_array).ok_or(Fault::Response)?;
    if answers.len() != questions.len() {
        return Err(Fault::AnswersByPosition);
    }

    let model_echo = response.get("model").and_then(Value::as_str);
    let mut records = Builder::new(Header { model, model_echo, ..header }, questions.len());
    for (index, (question, answer)) in questions.iter().zip(answers.iter()).enumerate() {
        let question = question.as_object().ok_or(Fault::QuestionNotObject(index))?;
        let (members, mut answer) = (answer.as_object(), Answer::default());
        answer.fill(members.ok_or(Fault::AnswerNotObject(index))?);
        let name = question.get("name").and_then(Value::as_str);
        let position = name.is_none().then(|| index.to_smolstr());
        let id = name.or(position.as_deref()).unwrap_or_default();
        let answered = answer.get(Member::Name).filter(|name| !name.is_null());
        if answered.map(Value::as_str) != name.map(Some) {
            return Err(Fault::AnswerName { index, id: id.to_owned() });
        }
        read(id, question, &answer, &mut records).map_err(|problem| problem.in_question(id))?;
    }
    Ok(records.finish())
}

/// Which of a question's options were declared as booleans rather than as strings.
#[derive(Default)]
struct Booleans {
    has_true: bool,
    has_false: bool,
}

fn read<'d>(
    id: &'d str,
    question: Object<'d>,
    answer: &Answer<'d>,
    records: &mut Builder,
) -> Result<(), Problem> {
    let (kind, asked) =
        question_type(question.get("type"), ("predicate", QuestionType::Predicate))?;
    let mut draft = Draft::new(id, kind);
    let mut booleans = Booleans::default();
    match draft.details.question_type {
        QuestionType::Choice => declare(&List::CHOICES, question, &mut draft, &mut booleans)?,
        QuestionType::Score => declare(&List::LEVELS, question, &mut draft, &mut booleans)?,
        _ => draft.options.set(YES_OR_NO),
    }
    draft.details.refused = answer.is_refusal();
    if !draft.details.refused {
        answer.read_type_and_confidence(asked, &mut draft)?;
        read_answer(answer, &booleans, &mut draft)?;
    }
    records.push(&draft);
    Ok(())
}

/// Reads a choice's or a score's options.
#[inline(always)]
fn declare<'d>(
    list: &'static List,
    question: Object<'d>,
    draft: &mut Draft<'d>,
    booleans: &mut Booleans,
) -> Result<(), Problem> {
    let wrong = |problem| Problem::List(list, problem);
    let entries = question.get(list.name).and_then(Value::as_array);
    let entries = entries.filter(|entries| (2..=list.most).contains(&entries.len()));
    for (index, entry) in entries.ok_or_else(|| wrong(ListProblem::Length))?.iter().enumerate() {
        let found = entry.as_object().and_then(|entry| Some((entry, entry.get(list.key)?)));
        let (entry, value) = found.ok_or_else(|| wrong(ListProblem::NeedsKey(index)))?;
        let description = entry.get("description");
        if entry.len() > 1 + usize::from(description.is_some()) {
            let unknown = entry.unknown_key(&[list.key, "description"]).unwrap_or_default();
            return Err(wrong(ListProblem::UnknownField(index, unknown.to_owned())));
        }
        if description.is_some_and(|text| !text.is_string()) {
            return Err(wrong(ListProblem::Description(index)));
        }
        booleans.has_true |= value.as_bool() == Some(true);
        booleans.has_false |= value.as_bool() == Some(false);
        let name = if list.takes_booleans { as_option(value) } else { value.as_str() };
        draft.options.add(name.ok_or_else(|| wrong(ListProblem::ValueType(index)))?);
    }
    if draft.options.are_distinct() { Ok(()) } else { Err(wrong(ListProblem::Repeated)) }
}

#[inline]
fn as_option(value: Value<'_>) -> Option<&str> {
    value.as_str().or_else(|| value.as_bool().map(|yes| if yes { "true" } else { "false" }))
}

impl Booleans {
    /// The declared choice that `value` equals, in its JSON type too, and its position.
    #[inline(always)]
    fn declared<'d>(
        &self,
        value: Option<Value<'d>>,
        likely: usize,
        draft: &Draft<'d>,
    ) -> Option<(usize, &'d str)> {
        let name = as_option(value?)?;
        let is_boolean = (self.has_true && name == "true") || (self.has_false && name == "false");
        let position = draft.options.position(name, likely)?;
        (is_boolean != value?.is_string())
            .then_some((position, *draft.options.names().get(position)?))
    }
}

fn read_answer<'d>(
    answer: &Answer<'d>,
    booleans: &Booleans,
    draft: &mut Draft<'d>,
) -> Result<(), Problem> {
    if draft.details.question_type == QuestionType::Predicate {
        let yes = answer.get(Member::Probability).and_then(Value::as_probability);
        answer_yes_or_no(draft, yes.ok_or(Problem::Probability)?);
        return Ok(());
    }
    draft.details.confidence.ok_or(Problem::Confidence)?;
    if let Some(entries) = answer.get(Member::Probabilities) {
        read_probabilities(entries.as_array().ok_or(Problem::Entries)?, booleans, draft)?;
    }
    if draft.details.question_type == QuestionType::Choice {
        let choice = booleans.declared(answer.get(Member::Choice), 0, draft);
        draft.selected = Some(choice.ok_or(Problem::UndeclaredChoice)?.1);
    } else {
        let score = answer.get(Member::Score).and_then(Value::as_f64).filter(|s| s.is_finite());
        let (score, peak) = score.zip(draft.peak()).ok_or(Problem::NoSelectedScore)?;
        draft.details.score_position = Some(score);
        draft.selected = Some(peak);
    }
    Ok(())
}

fn read_probabilities<'d>(
    entries: Array<'d>,
    booleans: &Booleans,
    draft: &mut Draft<'d>,
) -> Result<(), Problem> {
    let mut seen = [false; List::CHOICES.most];
    for (index, entry) in entries.iter().enumerate() {
        let entry = entry.as_object().ok_or(Problem::EntryNotObject)?;
        let (position, option) = if draft.details.question_type == QuestionType::Choice {
            booleans.declared(entry.get("value"), index, draft).ok_or(Problem::EntryValue)?
        } else {
            declared_level(entry, draft.options.names())?
        };
        if seen.get_mut(position).is_none_or(|seen| std::mem::replace(seen, true)) {
            return Err(Problem::EntryRepeated);
        }
        draft.add_probability(option, Stated::of(entry.get("probability")));
    }
    draft.end_probabilities();
    Ok(())
}

fn declared_level<'d>(entry: Object<'d>, labels: &[&'d str]) -> Result<(usize, &'d str), Problem> {
    let level = entry.get("value").and_then(|value| value.as_index(labels.len()));
    let level = level.ok_or(Problem::EntryLevel)?;
    let label = entry.get("label").and_then(Value::as_str);
    let label = label.filter(|label| labels.get(level) == Some(label));
    Ok((level, label.ok_or(Problem::EntryLabel)?))
}

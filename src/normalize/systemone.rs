//! The `systemone` shape: questions and answers keyed by id.

use foldhash::HashMap;
use smallvec::SmallVec;

use super::answer::{Answer, Member, YES_OR_NO, answer_yes_or_no, question_type};
use super::dialect::{Dialect, server_name};
use super::error::{Fault, Problem};
use super::unwrap_cloudflare;
use crate::json::{Form, Json, Object, Utf16Order, Value, index_text, is_plain_integer};
use crate::record::{Builder, Draft, Header, Provider, QuestionType, Record};

type Levels<'d> = SmallVec<[Value<'d>; 10]>;

pub(super) fn records(
    request: Value<'_>,
    response: Value<'_>,
    header: Header<'_>,
) -> Result<Vec<Record>, Fault> {
    let provider = header.provider.clone();
    let dialect = Dialect::of(provider.as_str()).ok_or(Fault::SystemoneProvider)?;

    let model = match request.get("model") {
        None => server_name(provider.as_str()),
        Some(model) => model.as_str(),
    };
    let questions = match request.get("questions") {
        None if dialect == Dialect::Cloudflare => {
            request.get("input").and_then(|i| i.get("questions"))
        }
        questions => questions,
    };
    let (model, questions) =
        model.zip(questions.and_then(Value::as_object)).ok_or(Fault::Request)?;

    let response = match dialect {
        Dialect::Cloudflare => unwrap_cloudflare(response).ok_or(Fault::Response)?,
        _ => response,
    };
    let answers = response.get("answers").and_then(Value::as_object).ok_or(Fault::Response)?;
    let mut pairs = Pairs::new();
    pair_by_id(questions, answers, &mut pairs).ok_or(Fault::AnswersByKey)?;

    let model_echo = response.get("model").and_then(Value::as_str);
    let mut records = Builder::new(Header { model, model_echo, ..header }, pairs.len());
    let reader = Reader { dialect, provider: &provider };
    let mut order = Utf16Order::default();
    order.sort(&pairs, |(id, ..)| id.as_bytes());
    for &(id, question, answer) in order.positions().filter_map(|position| pairs.get(position)) {
        reader
            .read(id, question, answer, &mut records)
            .map_err(|problem| problem.in_question(id))?;
    }
    Ok(records.finish())
}

type Pairs<'d> = SmallVec<[(&'d str, Value<'d>, Value<'d>); 12]>;

/// Finds each question's answer, if the two objects have the same keys.
#[inline]
fn pair_by_id<'d>(questions: Object<'d>, answers: Object<'d>, pairs: &mut Pairs<'d>) -> Option<()> {
    if questions.len() != answers.len() {
        return None;
    }
    pairs.reserve_exact(questions.len());
    // Built only if the answers do not keep the questions' order.
    let mut by_id: Option<HashMap<_, _>> = None;
    for ((id, question), (answered, beside)) in questions.iter().zip(answers.iter()) {
        let answer = if id == answered {
            beside
        } else {
            *by_id.get_or_insert_with(|| answers.iter().collect()).get(id)?
        };
        pairs.push((id, question, answer));
    }
    Some(())
}

struct Reader<'p> {
    dialect: Dialect,
    provider: &'p Provider,
}

impl Reader<'_> {
    fn read<'d>(
        &self,
        id: &'d str,
        question: Value<'d>,
        answer: Value<'d>,
        records: &mut Builder,
    ) -> Result<(), Problem> {
        let (question, answer) =
            question.as_object().zip(answer.as_object()).ok_or(Problem::NoAnswer)?;
        let declared = question.get("type");
        // A region of an image is nothing to decide on, and must not fail its siblings.
        if self.dialect != Dialect::Fastino && declared.and_then(Value::as_utf8) == Some(b"box") {
            return Ok(());
        }
        let (kind, asked) =
            question_type(declared, (self.dialect.yes_or_no().0, QuestionType::Noul))?;
        let mut draft = Draft::new(id, kind);
        let mut levels = Levels::new();
        match draft.details.question_type {
            QuestionType::Choice => {
                let criteria = question.get("criteria").and_then(Value::as_object);
                let criteria = criteria.filter(|c| c.len() > 0).ok_or(Problem::ChoiceCriteria)?;
                draft.options.set_keys(criteria);
            }
            QuestionType::Score => {
                self.read_levels(question.get("criteria"), &mut levels)?;
                (0..levels.len()).for_each(|level| draft.options.add(index_text(level)));
            }
            _ => draft.options.set(YES_OR_NO),
        }

        let (members, mut answer) = (answer, Answer::default());
        answer.fill(members);
        draft.details.refused = answer.is_refusal();
        if !draft.details.refused {
            self.read_answer(&answer, asked, &levels, &mut draft)?;
        }
        records.push(&draft);
        Ok(())
    }

    fn read_levels<'d>(
        &self,
        criteria: Option<Value<'d>>,
        levels: &mut Levels<'d>,
    ) -> Result<(), Problem> {
        let keyed = self.dialect.takes_keyed_levels();
        let most = self.dialect.most_levels();
        let fits =
            |count| (1..=most).contains(&count).then_some(()).ok_or(Problem::LevelCount(most));
        if let Some(items) = criteria.and_then(Value::as_array) {
            fits(items.len())?;
            items.iter().for_each(|level| levels.push(level));
        } else if let Some(members) = criteria.and_then(Value::as_object)
            && keyed
            && members.iter().all(|(key, _)| is_plain_integer(key))
        {
            fits(members.len())?;
            let mut members: Vec<_> = members.iter().collect();
            members.sort_by_key(|&(key, _)| (key.len(), key));
            levels.extend(members.into_iter().map(|(_, level)| level));
        } else {
            return Err(if keyed { Problem::KeyedScoreCriteria } else { Problem::ScoreCriteria });
        }
        Ok(())
    }

    fn read_answer<'d>(
        &self,
        answer: &Answer<'d>,
        asked: &[u8],
        levels: &[Value<'d>],
        draft: &mut Draft<'d>,
    ) -> Result<(), Problem> {
        let question = draft.details.question_type;
        if let Some(member) = answer.lacks(self.dialect.required(question)) {
            return Err(Problem::Needs { provider: self.provider.clone(), question, member });
        }
        answer.read_type_and_confidence(asked, draft)?;
        match question {
            QuestionType::Choice => {
                let choice = answer.get(Member::Choice).and_then(Value::as_str);
                draft.selected = Some(choice.ok_or(Problem::Choice)?);
                read_probabilities(answer, draft)
            }
            QuestionType::Score => {
                read_probabilities(answer, draft)?;
                self.read_score(answer, levels.len(), draft)?;
                let legend = answer.get(Member::Legend);
                let fits = legend.is_none_or(|legend| self.legend_fits(legend, levels, draft));
                fits.then_some(()).ok_or(Problem::Legend)
            }
            _ => {
                let (_, member) = self.dialect.yes_or_no();
                let yes = answer.get(member).and_then(Value::as_probability);
                let source = answer_yes_or_no(draft, yes.ok_or(Problem::YesOrNo(member))?);
                draft.details.confidence_source = Some(source);
                Ok(())
            }
        }
    }

    fn read_score(
        &self,
        answer: &Answer<'_>,
        levels: usize,
        draft: &mut Draft<'_>,
    ) -> Result<(), Problem> {
        let score = answer.get(Member::Score);
        if self.dialect == Dialect::Fastino {
            let level =
                score.and_then(|score| score.as_index(levels)).ok_or(Problem::GlideScore)?;
            let top = levels - 1;
            let mean = answer.get(Member::ExpectedLevel).and_then(Value::as_f64);
            let mean = mean.filter(|mean| (0.0..=top as f64).contains(mean));
            draft.details.score_position = Some(mean.ok_or(Problem::ExpectedLevel(top))?);
            draft.details.expected_level = Some(mean);
            draft.selected = Some(index_text(level));
        } else {
            let position = score.and_then(Value::as_f64).filter(|score| score.is_finite());
            draft.details.score_position = Some(position.ok_or(Problem::TypesafeScore)?);
            draft.details.expected_level = Some(None);
            draft.selected = draft.peak();
        }
        Ok(())
    }

    /// Whether the legend has exactly the options as keys, each naming the level that was asked.
    fn legend_fits(&self, legend: Value<'_>, levels: &[Value<'_>], draft: &Draft<'_>) -> bool {
        let Some(legend) = legend.as_object() else { return false };
        legend.len() == levels.len()
            && legend.iter().enumerate().all(|(index, (key, echoed))| {
                let level = draft.options.position(key, index).and_then(|at| levels.get(at));
                level.is_some_and(|&level| self.names_level(echoed, level))
            })
    }

    fn names_level(&self, echoed: Value<'_>, level: Value<'_>) -> bool {
        if let Some(text) = echoed.as_str() {
            if let Some(name) = level.as_str() {
                return name == text;
            }
            let is_structured = level.as_object().is_some() || level.as_array().is_some();
            let names =
                ["label", "name", "value", "key"].into_iter().filter_map(|key| level.get(key));
            // Open servers turn a structured level into text of their own.
            return (is_structured && self.dialect == Dialect::Compatible) || { names }
                .find(|name| !name.is_null())
                .and_then(Value::as_str)
                == Some(text);
        }
        echoed.to_form(Form::Canonical) == level.to_form(Form::Canonical)
    }
}

fn read_probabilities<'d>(answer: &Answer<'d>, draft: &mut Draft<'d>) -> Result<(), Problem> {
    if let Some(given) = answer.get(Member::Probabilities) {
        draft.set_probabilities_from(given.as_object().ok_or(Problem::Probabilities)?);
    }
    Ok(())
}

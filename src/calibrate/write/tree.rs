//! A policy's value, with its members in their order.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::json::Digest;
use crate::policy_file::PolicyFile;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Tree {
    Object(IndexMap<String, Tree>),
    List(Vec<Tree>),
    Number(f64),
    Text(String),
    Flag(bool),
    Null,
}

impl Tree {
    pub(super) fn read(file: &PolicyFile) -> Option<Self> {
        serde_json::from_slice(&file.to_json().ok()?).ok()
    }

    pub(super) fn is_held_by(&self, file: &PolicyFile) -> bool {
        let digest = |json: Option<Vec<u8>>| Digest::of_json(&json?).ok();
        let found = digest(file.to_json().ok());
        found.is_some() && found == digest(serde_json::to_vec(self).ok())
    }

    fn members(&mut self) -> Option<&mut IndexMap<String, Self>> {
        if let Self::Object(members) = self { Some(members) } else { None }
    }

    pub(super) fn get_mut(&mut self, key: &str) -> Option<&mut Self> {
        self.members()?.get_mut(key)
    }

    pub(super) fn item_mut(&mut self, at: usize) -> Option<&mut Self> {
        if let Self::List(items) = self { items.get_mut(at) } else { None }
    }

    /// The member `key`, which is added as an empty object if it is absent.
    pub(super) fn object(&mut self, key: &str) -> Option<&mut Self> {
        Some(self.members()?.entry(key.to_owned()).or_insert(Self::Object(IndexMap::new())))
    }

    pub(super) fn set(&mut self, key: &str, value: &impl Serialize) -> Option<()> {
        let value = serde_json::from_str(&serde_json::to_string(value).ok()?).ok()?;
        self.members()?.insert(key.to_owned(), value);
        Some(())
    }

    pub(super) fn remove(&mut self, key: &str) -> Option<()> {
        self.members()?.shift_remove(key);
        Some(())
    }

    /// The value of the first member called `key`, at any depth.
    pub(super) fn find(&self, key: &str) -> Option<&Self> {
        match self {
            Self::Object(members) => {
                members.get(key).or_else(|| members.values().find_map(|value| value.find(key)))
            }
            Self::List(items) => items.iter().find_map(|item| item.find(key)),
            _ => None,
        }
    }
}

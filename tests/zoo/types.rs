use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};
use std::num::NonZero;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use typed_output::Output;

macro_rules! animals {
    ($($item:item)*) => { $(#[derive(Debug, PartialEq, Output, Serialize, Deserialize)] $item)* };
}

animals! {
    pub struct Unit;
    pub struct Empty {}
    pub struct Meters(#[output(range = 0.0..100.0)] f64);
    pub struct Point(i8, i8, Option<String>);

    #[serde(transparent)]
    pub struct Transparent { names: Vec<String> }

    /// Someone on a quest.
    pub struct Hero {
        /// As the bards sing it.
        name: String,
        level: u8,
        title: Option<String>,
    }

    #[serde(deny_unknown_fields)]
    pub struct Strict { on: bool }

    #[serde(rename_all = "camelCase")]
    pub struct Renamed {
        hit_points: u16,
        #[serde(rename = "say \"é\"")]
        greeting: String,
        r#type: Color,
        #[serde(skip)]
        cache: u8,
    }

    pub struct Defaults {
        #[serde(default)]
        gold: u32,
        #[serde(default)]
        bag: Vec<Color>,
        pet: Option<Option<bool>>,
    }

    #[derive(Clone)]
    #[serde(from = "i16", into = "i16")]
    pub struct Celsius { degrees: i16 }

    pub struct Integers(i8, i16, i32, i64, i128, isize, u8, u16, u32, u64, u128, usize);
    pub struct NonZeros { small: NonZero<u8>, signed: NonZero<i32>, maybe: Option<NonZero<i64>> }
    pub struct Scalars { single: f32, double: f64, letter: char, nothing: (), unit: Unit }
    pub struct Pointers { boxed: Box<Hero>, shared: Arc<str>, cow: Cow<'static, str>, slice: Box<[u8]> }
    pub struct Lists { grid: [[u8; 2]; 2], queue: VecDeque<Option<i8>>, pairs: Vec<(Color, bool)>, one: (u8,) }
    pub struct Sets { sorted: BTreeSet<u8>, hashed: HashSet<String>, colors: BTreeSet<Color> }

    pub struct Maps {
        by_name: HashMap<String, u8>,
        by_id: BTreeMap<u64, bool>,
        by_depth: BTreeMap<i64, Meters>,
        by_color: BTreeMap<Color, Vec<u8>>,
        by_letter: BTreeMap<char, ()>,
    }

    pub struct Ruled {
        #[output(len = 1..=4)]
        name: String,
        #[output(pattern = r"^[a-c]\d{1,2}$")]
        cell: Option<String>,
        #[output(range = -3..10)]
        bonus: i32,
        #[output(len = 1..=3, unique, each(range = 1..=6))]
        dice: Vec<u8>,
        #[output(len = ..=2, each(len = 2))]
        codes: BTreeMap<String, String>,
        #[output(unique)]
        notes: Vec<Value>,
    }

    #[derive(Eq, PartialOrd, Ord)]
    #[serde(rename_all = "snake_case")]
    pub enum Color {
        /// Like blood.
        Red,
        Green,
        DeepBlue,
    }

    pub enum External { Rest, Say(String), Step(i8, i8), Give { item: String, count: Option<u8> } }

    #[serde(tag = "kind", rename_all = "kebab-case", rename_all_fields = "UPPERCASE")]
    pub enum Internal { StandStill, Join(Hero), Nothing(Unit), Tally(BTreeMap<String, u8>), Move { to: Point } }

    #[serde(tag = "t", content = "c")]
    pub enum Adjacent { Stop, Paint(Color), Jump(u8, bool), Cast { spell: String } }

    #[serde(untagged)]
    pub enum Untagged { Nothing, Count(u8), Name(String), Pair(bool, bool), At { x: i8 }, Near { y: i8 } }

    pub enum PartlyTagged {
        Auto,
        Fixed(u8),
        #[serde(untagged)]
        Exact(i16),
        #[serde(untagged)]
        Several(Vec<Color>),
    }

    pub struct FlatStruct { id: u8, #[serde(flatten)] hero: Hero, #[serde(flatten)] defaults: Defaults }
    pub struct FlatEnums { #[serde(flatten)] act: Adjacent, id: u8, #[serde(flatten)] pay: Pay }
    pub struct FlatOptions { id: u8, #[serde(flatten)] hero: Option<Hero>, #[serde(flatten)] act: Option<Adjacent> }
    pub struct FlatMap { #[serde(flatten)] hero: Hero, #[serde(flatten)] rest: BTreeMap<String, i8> }
    pub struct FlatKeyedMap { id: u8, #[serde(flatten)] rest: BTreeMap<Color, bool> }
    pub struct FlatUntagged { id: u8, #[serde(flatten)] place: Place }
    pub enum Pay { Gold(u8), Barter { item: String } }

    #[serde(untagged)]
    pub enum Place { Room { room: String }, Cell { x: u8, y: u8 } }

    pub struct Page<T, const N: usize> { #[output(len = ..=N)] items: Vec<T>, first: T }
    pub struct Tree { leaf: u8, children: Vec<Tree> }

    #[serde(tag = "op")]
    pub enum Expr { Number { value: i8 }, Not { of: Box<Expr> }, Sum { terms: Vec<Expr> } }

    pub struct Scene { text: String, choices: Vec<Choice> }
    pub struct Choice { label: String, next: Option<Box<Scene>> }
    pub struct Anything { value: Value, map: serde_json::Map<String, Value> }
}

impl From<i16> for Celsius {
    fn from(degrees: i16) -> Self {
        Self { degrees }
    }
}

impl From<Celsius> for i16 {
    fn from(celsius: Celsius) -> Self {
        celsius.degrees
    }
}

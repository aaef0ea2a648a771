//! Other derives and impls on the same type, and a very wide one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use typed_output::Output;

#[test]
fn serde_and_schemars_sit_beside_it() {
    #[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema, Output)]
    #[serde(rename_all = "camelCase")]
    struct Save {
        #[output(transform = |points: u8| points * 2, range = ..=100)]
        hit_points: u8,
    }

    let save = Save::parse(r#"{"hitPoints": 2}"#).unwrap();
    let stored = serde_json::to_value(&save).unwrap();
    assert_eq!(stored, json!({"hitPoints": 4}));
    assert_eq!(serde_json::from_value::<Save>(stored).unwrap(), save);
    assert_eq!(Save::schema().get("required"), schemars::schema_for!(Save).get("required"));
}

#[test]
fn a_type_may_implement_drop() {
    #[derive(Output)]
    struct Torch {
        #[serde(default)]
        name: String,
        fuel: u8,
    }
    impl Drop for Torch {
        fn drop(&mut self) {}
    }

    let torch = Torch::parse(r#"{"fuel": 3}"#).unwrap();
    assert_eq!((torch.name.as_str(), torch.fuel), ("", 3));
}

#[test]
fn a_struct_may_have_200_fields() {
    macro_rules! wide {
        ($($field:ident)*) => {
            #[derive(Serialize, Output)]
            struct Wide { $(#[output(range = ..200)] $field: u8),* }
        };
    }
    wide! {
        f0 f1 f2 f3 f4 f5 f6 f7 f8 f9 f10 f11 f12 f13 f14 f15
        f16 f17 f18 f19 f20 f21 f22 f23 f24 f25 f26 f27 f28 f29 f30 f31
        f32 f33 f34 f35 f36 f37 f38 f39 f40 f41 f42 f43 f44 f45 f46 f47
        f48 f49 f50 f51 f52 f53 f54 f55 f56 f57 f58 f59 f60 f61 f62 f63
        f64 f65 f66 f67 f68 f69 f70 f71 f72 f73 f74 f75 f76 f77 f78 f79
        f80 f81 f82 f83 f84 f85 f86 f87 f88 f89 f90 f91 f92 f93 f94 f95
        f96 f97 f98 f99 f100 f101 f102 f103 f104 f105 f106 f107 f108 f109 f110 f111
        f112 f113 f114 f115 f116 f117 f118 f119 f120 f121 f122 f123 f124 f125 f126 f127
        f128 f129 f130 f131 f132 f133 f134 f135 f136 f137 f138 f139 f140 f141 f142 f143
        f144 f145 f146 f147 f148 f149 f150 f151 f152 f153 f154 f155 f156 f157 f158 f159
        f160 f161 f162 f163 f164 f165 f166 f167 f168 f169 f170 f171 f172 f173 f174 f175
        f176 f177 f178 f179 f180 f181 f182 f183 f184 f185 f186 f187 f188 f189 f190 f191
        f192 f193 f194 f195 f196 f197 f198 f199
    }

    let reply: Value = (0..200).map(|n| (format!("f{n}"), n)).collect();
    assert_eq!(json!(Wide::parse(&reply.to_string()).unwrap()), reply);
}

#[cfg(feature = "jsonschema")]
#[test]
fn a_schemars_field_may_be_generic_and_have_a_default() {
    #[derive(Debug, Default, PartialEq, Deserialize, JsonSchema)]
    struct Rank(#[schemars(range(max = 9))] u8);

    #[derive(Output)]
    struct Guild<T> {
        #[output(schemars)]
        ranks: Vec<T>,
        #[output(schemars, default)]
        #[refine(|rank| rank.0 != 7, message = "is unlucky")]
        entry: Rank,
        #[output(schemars)]
        leader: Option<Rank>,
    }

    let guild = Guild::<Rank>::parse(r#"{"ranks": [1]}"#).unwrap();
    assert_eq!((guild.ranks, guild.entry, guild.leader), (vec![Rank(1)], Rank(0), None));
    let bad = r#"{"ranks": [10], "entry": 7, "leader": 1}"#;
    assert_eq!(crate::faults::<Guild<Rank>>(bad), ["ranks[0]", "entry"]);
}

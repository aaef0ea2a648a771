use output_core::Wanted;

use crate::{check, found};

#[test]
fn dates_are_read_as_people_write_them() {
    let forms = "1998-05-04|1998/5/4|4 May 1998|May 4th, 1998|4th of May, 1998|04-MAY-98|04MAY1998|\
        May-04-98|4 May '98|4. Mai 1998|4 mai 1998|4 de mayo de 1998|4 maggio 1998|4 maja 1998|\
        4 мая 1998|4. toukokuuta 1998|1998. május 4|1998年5月4日|fourth of May 1998|4-6 May 1998|\
        May 2-4, 1998|4 May\n1998";
    for form in forms.split('|') {
        let text = format!("Dated {form}, as agreed.");
        assert_eq!(found(&text, Wanted::Date("1998-05-04")), form);
        assert_eq!(found(&text, Wanted::Date("1998-04-05")), "");
        assert_eq!(found(&text, Wanted::Date("2098-05-04")), "");
    }
    check(
        Wanted::Date,
        "Sept. 3, 2024 | 2024-09-03 | Sept. 3, 2024
        1er AOUT 2024 | 2024-08-01 | 1er AOUT 2024
        2024-03-01T10:00:00Z | 2024-03-01 | 2024-03-01
        table 12 May 4, 1998 | 1998-05-04 | May 4, 1998
        04 May 24 14:33 | 2024-05-04 | 04 May 24
        14 May 1998 | 1998-05-04 |
        4 May | 1998-05-04 |
        4 May 19:00 | 2019-05-04 |
        4 May, 12 guests | 2012-05-04 |
        May 1998 | 1998-05-01 |
        10.13.10.20 | 2010-10-13 |
        4 May 1998 | 19980504 |
        4 May 1998 | 4 May 1998 |",
    );
}

#[test]
fn the_order_of_day_and_month_is_not_guessed() {
    check(
        Wanted::Date,
        "4/5/98 | 1998-05-04 | ?4/5/98
        4/5/98 | 1998-04-05 | ?4/5/98
        04.05.1998 | 1998-05-04 | ?04.05.1998
        04.05.1998 12,50 € | 1998-05-04 | 04.05.1998
        04.05.1998 12,50 € | 1998-04-05 |
        5/5/98 | 1998-05-05 | 5/5/98
        25/12/1998 | 1998-12-25 | 25/12/1998
        12/25/1998 | 1998-12-25 | 12/25/1998
        4/5/98 to 25/5/98 | 1998-05-04 | 4/5/98
        4/5/98 to 25/5/98 | 1998-04-05 |
        4/5/98, 25/5/98, 5/26/98 | 1998-05-04 | ?4/5/98
        4/5/98 (4 May 1998) | 1998-05-04 | 4 May 1998",
    );
}

#[test]
fn times_are_read_as_people_write_them() {
    check(
        Wanted::Time,
        "at 7pm | 19:00 | 7pm
        at 7pm | 07:00 |
        at 19:00 | 19:00:00 | 19:00
        7:30 p.m. sharp | 19:30 | 7:30 p.m.
        7:30 p.m. sharp | 07:30 |
        7.30PM | 19:30 | 7.30PM
        12 am | 00:00 | 12 am
        at noon | 12:00 | noon
        seven in the evening | 19:00 | seven in the evening
        à 19h30 | 19:30 | 19h30
        um 19.30 Uhr | 19:30 | 19.30 Uhr
        19時30分 | 19:30 | 19時30分
        9:00-11:00 | 11:00 | 11:00
        at 7:30 | 07:30 | 7:30
        at 7:30 | 19:30 | ?7:30
        at 07:30 | 19:30 |
        14:33:07 | 14:33 |
        14:03:07 | 03:07 |
        $19.30 | 19:30 |
        19:00 | 19 |",
    );
}

#[test]
fn a_moment_is_a_date_with_its_time() {
    check(
        Wanted::DateTime,
        "4 May 1998 at 7pm | 1998-05-04T19:00:00 | 4 May 1998 at 7pm
        7pm on May 4, 1998 | 1998-05-04T19:00:00Z | 7pm on May 4, 1998
        4 May 1998 at 7pm | 1998-05-04T19:00:00+02:00 |
        4 May 1998, 7pm EDT | 1998-05-04T19:00:00Z |
        4 May 1998, 7pm EDT | 1998-05-04T19:00:00-04:00 | 4 May 1998, 7pm EDT
        1998-05-04T19:00:00.5-05:00 | 1998-05-05T00:00:00.5Z | 1998-05-04T19:00:00.5-05:00
        4/5/98 19:00 | 1998-05-04T19:00:00 | ?4/5/98 19:00
        1998-05-04 19:00⏎1998-05-05 20:00 | 1998-05-05T19:00:00 |
        4 May 1998 | 1998-05-04T00:00:00 |
        4 May 1998 at midnight | 1998-05-04 |",
    );
}

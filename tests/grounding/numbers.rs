use output_core::Wanted;

use crate::check;

#[test]
fn digits_are_read_as_people_write_them() {
    check(
        Wanted::Number,
        "1.234,50 € | 1234.5 | 1.234,50
        $1,234.50 | 1234.50 | 1,234.50
        1 234,50 | 1234.5 | 1 234,50
        CHF 1’234.50 | 1234.5 | 1’234.50
        ₹12,34,567.80 | 1234567.8 | 12,34,567.80
        12.50 | 1.25e1 | 12.50
        2x Latte | 2 | 2
        Latte x2 | 2 | 2
        2x4.50 | 4.5 | 4.50
        5kg | 5 | 5
        EUR12.50 | 12.5 | 12.50
        only $.99 | 0.99 | .99
        Total....50 | 50 | 50
        Rs.500 | 500 | 500
        1.5e-3 | 0.0015 | 1.5e-3
        1 1/2 cups | 1.5 | 1 1/2
        2½ | 2.5 | 2½
        ١٢٣ | 123 | ١٢٣
        合計1,200円 | 1200 | 1,200
        tea,3,12.50 | 12.5 | 12.50
        1998-05-04,12.50 | 12.5 | 12.50
        Ann,42,7 | 42 | 42
        rated 4/5 | 4 | 4
        9007199254740993 | 9007199254740992 |
        0.00 | -0 | 0.00
        0 | . |",
    );
}

#[test]
fn a_piece_is_no_number() {
    check(
        Wanted::Number,
        "48000 | 4800 |
        4800.50 | 4800 |
        4800.50 | 50 |
        1,234.50 | 234.5 |
        1 000 000 | 1 |
        1\u{202f}234 | 234 |
        1998-05-04 | 1998 |
        4 May 1998 | 4 |
        on May 4th | 4 |
        on 12/25 | 25 |
        at 19:30 | 30 |
        at 7 pm | 7 |
        at seven pm | 7 |
        10.0.0.1 | 10 |
        555-123-4567 | 123 |
        INV2024 | 2024 |
        5 m² | 2 |
        1.2 million | 1.2 |
        1.2 million | 1000000 |
        twenty-one | 1 |
        twenty-one | 20 |
        4 may come | 4 | 4
        Please bring 2 Mars bars with you | 2 | 2
        Served by June⏎2 Coffee | 2 | 2
        on 4 May 2500 guests came | 2500 | 2500
        a table for 4 May 5th | 4 | 4
        on 4 May, 12 guests | 12 | 12
        Ein Tisch für 4 am Montag, bitte | 4 | 4",
    );
}

#[test]
fn signs_count() {
    check(
        Wanted::Number,
        "Discount -5.00 | -5 | -5.00
        Discount -5.00 | 5 |
        Discount 5.00 | -5 |
        −$5 | -5 | −$5
        $-5 | -5 | -5
        ($1,200.00) | -1200 | ($1,200.00)
        guests (12) | 12 | 12
        Coupon 1.50-⏎Total | -1.5 | 1.50-
        minus five | -5 | minus five
        5-10 | -10 |
        $5-$10 | 10 | 10
        5€–10€ | 10 | 10
        Tea - 5 | 5 | 5
        Tea-----5 | 5 | 5",
    );
}

#[test]
fn other_numbers_settle_the_decimal_mark() {
    check(
        Wanted::Number,
        "1,234 | 1234 | 1,234
        1,234 | 1.234 | 1,234
        1,234 and 5.50 | 1.234 |
        1,234 and 5,50 | 1234 |
        1.234 on 04.05.1998 | 1234 | 1.234
        0,125 | 125 |
        2 500 | 2500 | 2 500
        2 500 | 2 | 2
        2 500 | 500 | 500
        2⏎500 | 2500 |
        2   500 | 2500 |",
    );
}

#[test]
fn words_are_read_in_the_language_of_the_text() {
    check(
        Wanted::Number,
        "a table for Two | 2 | Two
        twenty-one | 21 | twenty-one
        three hundred and five and more | 305 | three hundred and five
        two point five | 2.5 | two point five
        a dozen eggs | 12 | dozen
        two dozen | 24 | two dozen
        half a dozen | 6 | half a dozen
        $1.2 million | 1200000 | 1.2 million
        $5k | 5000 | 5k
        hundreds of them | 100 |
        someone | 1 |
        Wir sind zweiunddreißig Personen | 32 | zweiunddreißig
        Wir brauchen fünf Zimmer | 5 | fünf
        Nous serons quatre-vingt-dix personnes | 90 | quatre-vingt-dix
        Quiero una mesa para dos personas | 2 | dos
        Vorrei un tavolo per due persone | 2 | due
        Pizza Margherita, Tiramisu. Total due: 15 | 2 |
        We went there once | 11 |",
    );
}

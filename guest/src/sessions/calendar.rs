//! UTC dates, without a time library.

const DAY_MILLIS: i64 = 86_400_000;

pub fn day_number(millis: i64) -> i64 {
    millis.div_euclid(DAY_MILLIS)
}

/// The UTC date of a moment. Years are counted from March, which puts leap days last, and lengths
/// are scaled by 4 or 5 so that the averages of centuries, years and months are whole numbers.
pub fn day(millis: i64) -> String {
    const DAYS_IN_4_CENTURIES: i64 = 146_097;
    const DAYS_IN_4_YEARS: i64 = 1461;
    const DAYS_IN_5_MONTHS: i64 = 153;
    const MARCH_OF_YEAR_0: i64 = -719_468;

    let scaled = 4 * (day_number(millis) - MARCH_OF_YEAR_0) + 3;
    let century = scaled.div_euclid(DAYS_IN_4_CENTURIES);
    let day_of_century = scaled.rem_euclid(DAYS_IN_4_CENTURIES) / 4;

    let scaled = 4 * day_of_century + 3;
    let year = 100 * century + scaled / DAYS_IN_4_YEARS;
    let day_of_year = scaled % DAYS_IN_4_YEARS / 4;

    let scaled = 5 * day_of_year + 2;
    let month = 3 + scaled / DAYS_IN_5_MONTHS;
    let day = 1 + scaled % DAYS_IN_5_MONTHS / 5;

    let (year, month) = if month > 12 { (year + 1, month - 12) } else { (year, month) };
    format!("{year:04}-{month:02}-{day:02}")
}

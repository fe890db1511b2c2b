use libmini::arrow_schema::TimeUnit;
use libmini::{ErrorKind, Expr, Filter, FilterOptions, Literal, ReadOptions, col};

use super::*;

fn matching(file: &File, condition: Expr) -> Vec<i64> {
    let filter = Filter::new(condition).unwrap();
    let found = ids(file.scan(&ReadOptions::new().filter(&filter)));
    assert_eq!(ids(file.scan(&filtered(&filter.to_string()))), found, "{filter}");
    found
}

#[test]
fn each_operator_gives_its_rows() {
    let file = file_of(&table(12));
    let (id, name, tags) = (|| col("id"), || col("name"), || col("tags"));
    let cases: Vec<(Expr, &[i64])> = vec![
        (id().equal(3).or(id().greater(10_u8)), &[3, 11]),
        (id().less_equal(2).and(id().not_equal(1)), &[0, 2]),
        (id().less(1.5).or(id().greater_equal(Literal::decimal(105, 1))), &[0, 1, 11]),
        (!id().between(1, 10), &[0, 11]),
        (id().is_in([Some(4), None, Some(99)]), &[4]),
        (((id() + 1) * 2 - 4).equal(id()), &[2]),
        ((id() / 5).equal(1).and((id() % 2).equal(0)), &[6, 8]),
        ((-id()).greater(-2), &[0, 1]),
        (name().is_null(), &[0, 7]),
        (name().is_not_null().and(id().less(2)), &[1]),
        (name().equal("n1' OR TRUE"), &[]),
        (!name().is_distinct_from(Literal::NULL), &[0, 7]),
        (name().like("_1"), &[1, 10]),
        (name().like_with_escape("nn2", Some('n')), &[2, 11]),
        (name().starts_with("n3").or(name().ends_with("4")).or(name().contains("5")), &[3, 4, 5]),
        (name().equal("n2").is_true(), &[2, 11]),
        (name().not_equal("n2").is_false(), &[2, 11]),
        (tags().array_length().equal(2), &[2, 8, 11]),
        (tags().array_has(1), &[2, 8, 11]),
        (tags().array_has_any([0, 5]), &[1, 2, 4, 7, 8, 11]),
        (tags().array_has_all([0, 1]), &[2, 8, 11]),
        (col("point").member("x").equal(col("point.y") + 3), &[2]),
        (col("point.x").is_nan().or(false), &[]),
        (Expr::all([Expr::sql("id > 8 OR id = 0"), id().less(10)]), &[0, 9]),
        (Expr::any([]), &[]),
    ];
    for (condition, expected) in cases {
        assert_eq!(matching(&file, condition.clone()), expected, "{condition:?}");
    }
}

#[test]
fn literals_meet_columns_of_any_unit() {
    let stamps = || TimestampMillisecondArray::from(vec![0, 1000]);
    let columns: [(_, ArrayRef, Literal); 7] = [
        ("day", Arc::new(Date32Array::from(vec![0, 5])), Literal::date(5)),
        ("local", Arc::new(stamps()), Literal::timestamp(1, TimeUnit::Second)),
        (
            "utc",
            Arc::new(stamps().with_timezone("+00:00")),
            Literal::instant(1_000_000, TimeUnit::Microsecond),
        ),
        (
            "noon",
            Arc::new(Time32SecondArray::from(vec![0, 2])),
            Literal::time(2000, TimeUnit::Millisecond),
        ),
        (
            "lag",
            Arc::new(DurationMicrosecondArray::from(vec![0, 3])),
            Literal::duration(3000, TimeUnit::Nanosecond),
        ),
        ("bytes", Arc::new(BinaryArray::from_vec(vec![b"", b"\0\xff"])), vec![0, 0xff].into()),
        ("flag", Arc::new(BooleanArray::from(vec![false, true])), true.into()),
    ];
    for (name, column, literal) in columns {
        let batch = RecordBatch::try_from_iter([("id", table(2)["id"].clone()), (name, column)]);
        assert_eq!(matching(&file_of(&batch.unwrap()), col(name).equal(literal)), [1], "{name}");
    }
}

#[test]
fn long_chains_take_no_stack_and_deep_nesting_is_refused() {
    let file = file_of(&table(4));
    let terms = || (2..20_000).map(|value| col("id").equal(value));
    assert_eq!(matching(&file, terms().reduce(|chain, term| chain.or(term)).unwrap()), [2, 3]);
    assert_eq!(matching(&file, terms().reduce(|chain, term| term.or(chain)).unwrap()), [2, 3]);
    let deep = (0..100_000).fold(col("id"), |inner, _| inner + 1).equal(0);
    assert_eq!(Filter::new(deep).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn limit_offset_and_count_follow_the_filter() {
    let file = file_of(&table(1000));
    let options = filtered("id % 100 = 7").offset(2).limit(3);
    assert_eq!(ids(file.scan(&options)), [207, 307, 407]);
    assert_eq!(file.count(&options).unwrap(), 3);
    assert_eq!(file.count(&filtered("name IS NULL")).unwrap(), 143);
    assert_eq!(ids(file.scan(&ReadOptions::new().limit(0))), [0; 0]);

    let mut scan = file.scan(&filtered("id >= 900").batch_rows(10)).unwrap();
    let first = scan.next_batch().unwrap().unwrap().num_rows() as u64;
    assert_eq!(scan.batch_ranges()[0], 900..900 + first);
    assert_eq!(scan.count_rows().unwrap(), 100 - first);
    assert_eq!(scan.next_batch().unwrap(), None);
}

#[test]
fn a_filter_tells_what_it_reads_or_why_it_cannot() {
    let schema = table(1).schema();
    let check = |text| Filter::parse(text)?.check(&schema);
    assert_eq!(check("point.y > id").unwrap(), [0, 3]);
    assert!(check("nmae = 'a'").unwrap_err().to_string().contains("`name`"));
    assert_eq!(check("id = 'a'").unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(check("lower(name) = 'a'").unwrap_err().kind(), ErrorKind::Unsupported);
    assert_eq!(Filter::new(col("a\0").is_null()).unwrap_err().kind(), ErrorKind::InvalidArgument);
    let strict = Filter::parse_with("name = \"a\"", &FilterOptions::new().strict_quotes(true));
    assert!(strict.and_then(|filter| filter.check(&schema)).is_err());
}

#[test]
fn nan_is_greatest_unless_it_is_unordered() {
    let values = Arc::new(Float64Array::from(vec![f64::NAN])) as ArrayRef;
    let file = file_of(&RecordBatch::try_from_iter([("x", values)]).unwrap());
    for (unordered, expected) in [(false, 1), (true, 0)] {
        let options = FilterOptions::new().unordered_nan(unordered);
        let filter = Filter::new_with(col("x").greater(0), &options).unwrap();
        assert_eq!(file.count(&ReadOptions::new().filter(&filter)).unwrap(), expected);
    }
}

#[test]
fn statistics_give_bounds_and_steer_splits() {
    let batch = table(200_000).project(&[0, 1]).unwrap();
    let file = file_of(&batch);
    let name = file.statistics(1, &ReadOptions::new()).unwrap().unwrap();
    assert_eq!((name.nulls, name.min, name.max), (28_572, Some("n0".into()), Some("n8".into())));
    let bare = open(encode(&table(10), &WriterOptions::new().statistics(false)));
    assert_eq!(bare.statistics(0, &ReadOptions::new()).unwrap(), None);

    let options = filtered("id < 50000");
    let counts = file.split(4, &options).unwrap().into_iter();
    let counts: Vec<_> = counts.map(|rows| ids(file.scan_range(rows, &options)).len()).collect();
    assert!(counts.iter().sum::<usize>() == 50_000 && counts.iter().all(|&rows| rows < 25_000));
}

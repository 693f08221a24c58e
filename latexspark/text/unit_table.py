"""The units that are known without a catalog, by family. Only units of one family convert to each other.

A line gives pint's name for the unit, CLDR's (which brings its names in every language), and the symbols and
abbreviations that sellers use in any language. Any case matches; where two spellings differ in case alone, an exact
match wins, and then the one listed first.
"""

UNITS = {
    "length": """
        nanometer    | nanometer  | nm
        micrometer   | micrometer | μm, um, micron, microns
        millimeter   | millimeter | mm
        centimeter   | centimeter | cm, cms
        meter        | meter      | m, mt, mts, mtr, mtrs
        kilometer    | kilometer  | km, kms
        inch         | inch       | ", '', in, inchs
        foot         | foot       | ', ft
        yard         | yard       | yd, yds
        mile         | mile       |
    """,
    "area": """
        millimeter ** 2 |                   |
        centimeter ** 2 | square-centimeter |
        meter ** 2      | square-meter      | sqm, mq
        inch ** 2       | square-inch       |
        foot ** 2       | square-foot       | sqft
        yard ** 2       | square-yard       |
        kilometer ** 2  | square-kilometer  |
        acre            | acre              |
        hectare         | hectare           |
    """,
    "mass": """
        microgram  | microgram | μg, mcg, ug
        milligram  | milligram | mg
        gram       | gram      | g, gr, grs, gm, gms, gramm, gramme, grammes
        kilogram   | kilogram  | kg, kgs, kilo, kilos
        metric_ton | tonne     | tonne, tonnes
        ounce      | ounce     | oz, ozs
        pound      | pound     | lb, lbs
        carat      | carat     | cttw, ctw
    """,
    "volume": """
        milliliter      | milliliter       | ml, mL
        centiliter      | centiliter       | cl, cL
        deciliter       | deciliter        | dl, dL
        liter           | liter            | l, L, lt, lts, ltr, ltrs
        centimeter ** 3 | cubic-centimeter | cc, ccm
        meter ** 3      | cubic-meter      | cbm
        inch ** 3       | cubic-inch       |
        foot ** 3       | cubic-foot       | cuft
        yard ** 3       | cubic-yard       |
        millimeter ** 3 |                  |
        fluid_ounce     | fluid-ounce      | fl oz, fl. oz, floz, fl ounce, fl ounces, fluid oz, oz, ounce, ounces
        pint            | pint             |
        quart           | quart            | qt, qts
        gallon          | gallon           | gal
    """,
    "data": """
        byte     | byte     |
        kilobyte | kilobyte | KB, kB
        megabyte | megabyte | MB
        gigabyte | gigabyte | GB, gig, gigs, giga, gigas
        terabyte | terabyte | TB
        kibibyte |          | KiB
        mebibyte |          | MiB
        gibibyte |          | GiB
        tebibyte |          | TiB
    """,
    "bits": """
        bit     | bit     |
        kilobit | kilobit | kbit
        megabit | megabit | Mb, Mbit
        gigabit | gigabit | Gb, Gbit
    """,
    "data rate": """
        kilobit / second  | | kbps, kbit/s, kb/s
        megabit / second  | | Mbps, Mbit/s, Mb/s
        gigabit / second  | | Gbps, Gbit/s, Gb/s
        megabyte / second | | MB/s, MB/sec, Mo/s
        gigabyte / second | | GB/s, GB/sec, Go/s
    """,
    "frequency": """
        hertz     | hertz     | Hz
        kilohertz | kilohertz | kHz
        megahertz | megahertz | MHz
        gigahertz | gigahertz | GHz
    """,
    "rotation": "revolutions_per_minute | | rpm, r/min, tr/min, tr/mn, trs/min, tours/min, giri/min, U/min",
    "time": """
        millisecond | millisecond | ms
        second      | second      | s, sec, secs
        minute      | minute      | min, mins
        hour        | hour        | h, hr, hrs
        day         | day         |
        week        | week        |
        month       | month       | mth, mths
        year        | year        | yr, yrs
    """,
    "power": """
        milliwatt         | milliwatt  | mW
        watt              | watt       | W, watts
        kilowatt          | kilowatt   | kW
        megawatt          | megawatt   | MW
        horsepower        |            | hp, bhp, horsepower
        metric_horsepower |            | cv
    """,
    "apparent power": """
        volt_ampere     | | VA
        kilovolt_ampere | | kVA
    """,
    "energy": """
        joule                | joule         | J
        kilojoule            | kilojoule     | kJ
        kilocalorie          | kilocalorie   | kcal
        watt_hour            |               | Wh, Whr, Whrs, W·h, watthour, watt hour, watt hours, watt-hour
        kilowatt_hour        | kilowatt-hour | kWh, kW·h, kilowatthour, kilowatt hour, kilowatt hours
        british_thermal_unit |               | BTU, BTUs
    """,
    "voltage": """
        millivolt |      | mV
        volt      | volt | V, VDC, VAC
        kilovolt  |      | kV
    """,
    "current": """
        milliampere | milliampere | mA
        ampere      | ampere      | A, amp, amps
    """,
    "charge": """
        milliampere_hour | | mAh, mA·h, milliamperehour, milliamp hours, milliampere hour, milliampere hours
        ampere_hour      | | Ah, A·h, amperehour, amp hour, amp hours, amp-hour, ampere hour, ampere hours
    """,
    "resistance": """
        ohm     | ohm | Ω
        kiloohm |     | kΩ, kohm, kohms, kilohm
    """,
    "temperature": """
        degree_Celsius    | celsius    | °C, ℃, oC, degC, celsius, centigrade
        degree_Fahrenheit | fahrenheit | °F, ℉, degF, fahrenheit
        kelvin            | kelvin     |
    """,
    "pressure": """
        pascal     |            | Pa
        hectopascal |           | hPa, hectopascal
        kilopascal | kilopascal | kPa
        megapascal | megapascal | MPa
        millibar   | millibar   | mbar
        bar        | bar        |
        pound_force_per_square_inch | | psi
    """,
    "speed": """
        kilometer / hour | kilometer-per-hour | km/h, km/hr, kmh, kph, kmph
        mile / hour      | mile-per-hour      | mph
        meter / second   | meter-per-second   | m/s, m/sec
    """,
    "flow": """
        liter / minute     | | l/min, lpm
        liter / hour       | | l/h, l/hr, lph
        meter ** 3 / hour  | | m³/h, m3/h, m³/hr, m3/hr
        foot ** 3 / minute | | cfm
        gallon / minute    | | gpm
    """,
    "torque": """
        newton * meter     | newton-meter | Nm, NM, N·m, N.m, N-m, N*m, N m, newton meters, newton-meters
        foot * force_pound |              |
        force_pound * inch |              |
    """,
    "area density": "gram / meter ** 2 | | gsm, g/m², g/m2, gr/m², gr/m2, g/qm, g/mq",
    "luminous flux": "lumen | lumen | lm, lumens",
    "luminance": "nit | | nit, nits, cd/m², cd/m2",
    "sound level": "decibel | | dB, dBA, decibel, decibels",
    "angle": "degree | degree | °, deg",
    "share": "percent | percent | %, ٪",
    "pixels": """
        pixel     | pixel     | px
        megapixel | megapixel | MP, Mpx, Mpix, Mpixel, Mpixels, mega pixel, mega pixels
    """,
    "pixel density": "pixels_per_inch | | ppi, dpi",
}

_CHINESE_SPELLINGS = """
    millimeter: 公厘; centimeter: 公分, 厘米; meter: 米, 公尺; kilometer: 千米; inch: 寸, 吋, 英寸, 英吋;
    meter ** 2: 平米, 平方, 平方米; gram: 克, 公克; kilogram: 公斤, 千克; liter: 升, 公升; hertz: 赫兹;
    watt: 瓦; kilowatt: 千瓦; volt: 伏; milliampere: 毫安; ampere: 安培; milliampere_hour: 毫安时, 毫安時, 毫安;
    ampere_hour: 安时, 安時; watt_hour: 瓦时, 瓦時; revolutions_per_minute: 转/分, 转/分钟, 轉/分; decibel: 分贝, 分貝;
    newton * meter: 牛米, 牛·米; pixel: 像素, 畫素; lumen: 流明;
    hour: 小时, 小時; degree_Celsius: 摄氏, 攝氏; degree_Fahrenheit: 华氏, 華氏
"""
LOCAL_SPELLINGS = {
    "es": "inch: pulg, plg",
    "pt": "inch: pol",
    "fr": "minute: mn; metric_horsepower: ch, chevaux",
    "de": """
        metric_horsepower: PS; year: Jahren; month: Monaten; day: Tagen; liter: Litern; meter: Metern; meter ** 2: qm
    """,
    "nl": "metric_horsepower: pk",
    "pl": "revolutions_per_minute: obr/min, obr./min",
    "tr": "revolutions_per_minute: devir, dev/dk",
    "ru": """
        gram: гр; meter ** 2: кв. м, кв м; meter ** 3: куб. м, куб м; centimeter ** 3: куб. см; terabyte: ТБ;
        milliampere_hour: мАч, мА·ч, мА*ч, мА-ч, мА/ч, мА ч; ampere_hour: Ач, А·ч, А*ч, А-ч, А/ч;
        watt_hour: Втч, Вт·ч, Вт*ч;
        kilowatt_hour: кВтч, кВт·ч, кВт*ч; revolutions_per_minute: об/мин, об./мин, оборотов в минуту; decibel: дБ;
        metric_horsepower: л.с, лс; newton * meter: Нм, Н·м, Н*м; megapixel: Мп, Мпикс; bar: бар; second: сек;
        liter / minute: л/мин; liter / hour: л/ч, л/час; meter ** 3 / hour: м³/ч, м3/ч, м³/час, м3/час;
        gram / meter ** 2: г/м², г/м2; megabit / second: Мбит/с; gigabit / second: Гбит/с; degree_Celsius: °С
    """,
    "uk": """
        gram: гр; meter ** 2: кв. м, кв м; meter ** 3: куб. м; milliampere_hour: мАг, мАгод, мА·год, мАч;
        ampere_hour: Аг, А·год; revolutions_per_minute: об/хв; decibel: дБ; metric_horsepower: к.с; degree_Celsius: °С
    """,
    "ar": """
        millimeter: مم, ملم; centimeter: سم, سنتيمتر; meter: متر; inch: انش, إنش, بوصه; milligram: ملجم, مجم;
        gram: جم, جرام, غرام, غم; kilogram: كجم, كغ, كيلو, كيلوجرام, كيلو جرام, كيلو غرام; milliliter: مل, ملل, مللي;
        megabyte: ميجابايت; gigabyte: جيجابايت, جيجا بايت, جيجا; terabyte: تيرابايت; watt: وات, واط; volt: فولت;
        milliampere_hour: مللي أمبير, مللي امبير, ملي أمبير; hertz: هرتز; gigahertz: جيجاهرتز; megapixel: ميجابكسل
    """,
    "he": 'millimeter: מ"מ; centimeter: ס"מ; kilogram: ק"ג; milliliter: מ"ל; meter ** 2: מ"ר',
    "hi": "kilogram: किलो, किग्रा; milliliter: मिली; centimeter: सेमी",
    "zh": _CHINESE_SPELLINGS,
    "ja": """
        millimeter: ミリ; centimeter: センチ; kilogram: キログラム; meter ** 2: 平米;
        milliampere_hour: ミリアンペアアワー; pixel: 画素; degree_Celsius: 摂氏; degree_Fahrenheit: 華氏
    """,
    "ko": """
        centimeter: 센티, 센치; meter ** 2: 평방미터; pixel: 화소;
        degree_Celsius: 섭씨; degree_Fahrenheit: 화씨
    """,
}
"""Spellings that shops use and CLDR lacks."""

TORQUE_FACTORS = {
    "foot * force_pound": ("ft, foot", "lb, lbs, lbf, pound, pounds"),
    "force_pound * inch": ("in, inch", "lb, lbs, lbf, pound, pounds"),
}
POWER_PREFIXES = {2: "sq, sq., square", 3: "cu, cu., cubic"}
REGION_QUALIFIERS = {"": "US, U.S.", "imperial_": "UK, imp, imp., imperial"}

LEADING_SPELLINGS = {"": "mm cm kg ml мм см кг мл", "it": "cl lt ltr gr g mt mq"}
"""Symbols that may precede their number with no brackets or preposition: in any language, and in one."""

SIGNED_FAMILIES = ("temperature", "sound level", "angle", "share")
"""Families whose values may be zero or negative. A dash before any other quantity is punctuation."""

IMPERIAL_REGIONS = {"GB", "IE", "CA", "AU", "NZ", "IN"}
REGIONAL_UNITS = ("pint", "quart", "gallon")
"""These are a fifth larger in `IMPERIAL_REGIONS`, so a language without a region does not determine their size."""
IMPERIAL_UNITS = ("fluid_ounce", *REGIONAL_UNITS)

COMPOUNDS = {
    "foot": "inch",
    "pound": "ounce",
    "hour": "minute",
    "minute": "second",
    "kilogram": "gram",
    "meter": "centimeter",
}

PREFIX_SPELLINGS = ["GB", "TB", "GHz", "MHz", "mAh", "inch"]
"""Spellings that are recognized as the prefix of a longer word, as in `16GBRAM`."""

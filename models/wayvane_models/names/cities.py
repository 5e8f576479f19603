"""Cities with several airports, by IATA's code for the city and by name."""

from functools import cache

from wayvane_models.names.spelling import folded

ALSO = {"NYC": ["EWR"], "WAS": ["BWI"], "LON": ["SEN"], "PAR": ["BVA"], "CTU": ["CTU", "TFU"]}
"""Airports that travel sites include, although IATA gives them a city of their own."""
IN_CHINESE = """
    北京 BJS 上海 SHA 成都 CTU 广州 CAN 深圳 SZX 重庆 CKG 昆明 KMG 西安 XIY 杭州 HGH 南京 NKG 武汉 WUH 长沙 CSX
    厦门 XMN 青岛 TAO 郑州 CGO 天津 TSN 海口 HAK 三亚 SYX 大连 DLC 沈阳 SHE 哈尔滨 HRB 乌鲁木齐 URC 贵阳 KWE
    济南 TNA 福州 FOC 兰州 LHW 南宁 NNG 太原 TYN 长春 CGQ 南昌 KHN 合肥 HFE 宁波 NGB 温州 WNZ 珠海 ZUH 桂林 KWL
    拉萨 LXA 银川 INC 西宁 XNN 石家庄 SJW 呼和浩特 HET 香港 HKG 澳门 MFM 台北 TPE 东京 TYO 大阪 OSA 首尔 SEL
    曼谷 BKK 新加坡 SIN 吉隆坡 KUL 雅加达 JKT 迪拜 DXB 伦敦 LON 巴黎 PAR 莫斯科 MOW 米兰 MIL 罗马 ROM 纽约 NYC
    华盛顿 WAS 芝加哥 CHI 洛杉矶 LAX 旧金山 SFO 多伦多 YTO 悉尼 SYD 墨尔本 MEL
"""


def code_of(name: str) -> str | None:
    """Of a city that is named in Chinese or, if it has several airports, in English."""
    return _codes().get(folded(name).removesuffix("市"))


def airports_of(code: str) -> list[str] | None:
    return _cities().get(code)


def city_of(airport: str) -> str:
    return next((code for code, airports in _cities().items() if airport in airports), airport)


@cache
def _cities() -> dict[str, list[str]]:
    import airportsdata

    listed = {code: list(city["airports"]) for code, city in airportsdata.load_iata_macs().items()}
    return {code: list(dict.fromkeys(listed.get(code, []) + ALSO.get(code, []))) for code in listed | ALSO}


@cache
def _codes() -> dict[str, str]:
    import airportsdata

    words, cities = IN_CHINESE.split(), airportsdata.load_iata_macs()
    return dict(zip(words[::2], words[1::2], strict=True)) | {
        folded(city["name"]): code for code, city in cities.items()
    }

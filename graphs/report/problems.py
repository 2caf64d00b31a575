"""What the reader says about the files: why it stopped, or what it did that the user could not assume."""

from dataclasses import dataclass
from typing import Any

from retinue.nodes.spec.errors import InputError
from retinue.nodes.text.language import Language
from retinue.nodes.text.phrases import Phrase


@dataclass(frozen=True, init=False)
class Note:
    """A phrase with its values, worded once the language is known."""

    phrase: Phrase
    values: dict[str, Any]

    def __init__(self, phrase: Phrase, **values: Any) -> None:
        object.__setattr__(self, "phrase", phrase)
        object.__setattr__(self, "values", values)

    def say(self, language: Language) -> str:
        said = {name: v.say(language) if isinstance(v, Phrase | Note) else v for name, v in self.values.items()}
        return self.phrase.say(language, **said).rstrip()


class DataError(InputError):
    """The files cannot be read as sales without a guess."""

    def __init__(self, phrase: Phrase, **values: Any) -> None:
        self.note = Note(phrase, **values)
        super().__init__(self.note.say("en"))


NO_FILES = Phrase(
    "No file was given. Name a CSV, TSV or XLSX file, or a folder.",
    "没有给出文件。请指定 CSV、TSV、XLSX 文件或文件夹。",
)
UNOPENED = Phrase("{file} cannot be read: {cause}. Check the path.", "无法读取 {file}：{cause}。请检查路径。")
EMPTY_FOLDER = Phrase(
    "{file} holds no CSV, TSV or XLSX file. Name the folder that the files are in.",
    "{file} 里没有 CSV、TSV 或 XLSX 文件。请指定文件所在的文件夹。",
)
TOO_MANY_FILES = Phrase(
    "That is {count:,} files, and the limit is {limit:,}. Join them, or report on fewer.",
    "共有 {count:,} 个文件，上限是 {limit:,} 个。请合并文件，或分批生成报告。",
)
BIG_WORKBOOK = Phrase(
    "{file} is larger than {limit} MB, the limit for a workbook. Save it as CSV.",
    "{file} 超过了工作簿的大小上限 {limit} MB。请另存为 CSV。",
)
BAD_WORKBOOK = Phrase(
    "{file} cannot be opened as a workbook: {cause}. Save it again as XLSX or CSV, without a password.",
    "{file} 无法作为工作簿打开：{cause}。请重新另存为不带密码的 XLSX 或 CSV。",
)
NO_SHEET = Phrase(
    '{file} has no sheet "{sheet}". Give --sheet one of: {sheets}.',
    "{file} 没有工作表“{sheet}”。--sheet 可选：{sheets}。",
)
NOT_TEXT = Phrase(
    "{file} is not text in the expected encoding. Save it as UTF-8 CSV or XLSX, or name its encoding with --encoding.",
    "{file} 不是预期编码的文本。请另存为 UTF-8 CSV 或 XLSX，或用 --encoding 指明编码。",
)
BAD_QUOTE = Phrase(
    "{file}, row {row}: a quotation mark is not closed, or a cell is too long. Correct that row.",
    "{file} 第 {row} 行：引号没有闭合，或单元格过长。请修正该行。",
)
NO_HEADER = Phrase(
    "{file} has no column for the {role} in its first {rows} rows. The nearest header is: {header}. "
    "Name the column with --column {key}=NAME, or if the header is garbled, give --encoding.",
    "{file} 的前 {rows} 行里找不到{role}列。最像表头的一行是：{header}。请用 --column {key}=列名 指定；"
    "如果表头是乱码，请用 --encoding 指明编码。",
)
EMPTY_FILE = Phrase("{file} is empty. Export it again, or leave it out.", "{file} 是空的。请重新导出，或去掉这个文件。")
NO_SUCH_COLUMN = Phrase(
    '--column {key}: no file has a column "{name}". The columns are: {header}.',
    "--column {key}：没有哪个文件有“{name}”列。现有的列：{header}。",
)
TWO_COLUMNS = Phrase(
    "{file}: the {role} is ambiguous, as it could be column {names}. Choose with --column {key}={choice}.",
    "{file}：{role}列不明确，可能是 {names}。请用 --column {key}={choice} 指定。",
)
NO_ROWS = Phrase(
    "{file} has a header and no rows of sales. Export it again.", "{file} 只有表头，没有销售数据。请重新导出。"
)
DATE_ORDER = Phrase(
    '{file}, row {row}: the date order of "{value}" in column "{column}" is ambiguous, and no other row settles it. '
    "Say which comes first with --date-order dmy, mdy or ymd.",
    "{file} 第 {row} 行：“{column}”列的日期“{value}”分不清年月日的顺序，其他行也无法确定。"
    "请用 --date-order dmy、mdy 或 ymd 指明。",
)
DECIMAL_MARK = Phrase(
    '{file}, row {row}: "{value}" in column "{column}" is ambiguous: its mark could be for decimals or thousands. '
    "Name the decimal mark with --decimal point or --decimal comma.",
    "{file} 第 {row} 行：“{column}”列的“{value}”分不清是小数点还是千位分隔符。"
    "请用 --decimal point 或 --decimal comma 指明。",
)
TWO_CURRENCIES = Phrase(
    "{file} is in {currency} and {other_file} in {other}, so they cannot be added up. Report on each currency alone.",
    "{file} 的币种是 {currency}，{other_file} 的是 {other}，不能相加。请按币种分别生成报告。",
)
MIXED_CURRENCIES = Phrase(
    "{file} has more than one currency ({codes}), and they cannot be added up. Report on each alone, as with "
    "--currency {code}.",
    "{file} 含有多个币种（{codes}），不能相加。请按币种分别生成报告，例如 --currency {code}。",
)
OTHER_CURRENCY = Phrase(
    "{file} is in {currency}, and --currency asks for {wanted}. Leave the file out.",
    "{file} 的币种是 {currency}，而 --currency 指定的是 {wanted}。请去掉这个文件。",
)
NO_SUCH_CURRENCY = Phrase(
    "No sale is in {wanted}. Give --currency a code from the currency column.",
    "没有币种为 {wanted} 的销售记录。请给 --currency 指定币种列中的代码。",
)
BAD_ROW = Phrase(
    "{file}, row {row}: {cause}. Correct it, or leave out such rows ({count:,} in all) with --skip-bad-rows.",
    "{file} 第 {row} 行：{cause}。请修正，或用 --skip-bad-rows 跳过这类行（共 {count:,} 行）。",
)
BLANK_CELL = Phrase('column "{column}" is empty', "“{column}”列为空")
NO_NUMBER = Phrase(
    '"{value}" in column "{column}" is no number, or its decimal mark or currency differs from the other rows\'',
    "“{column}”列的“{value}”不是数字，或小数点、币种与其他行不一致",
)
NO_DATE = Phrase(
    '"{value}" in column "{column}" is no date, or is in another order than the other rows (see --date-order)',
    "“{column}”列的“{value}”不是日期，或年月日顺序与其他行不一致（见 --date-order）",
)
EXTRA_CELLS = Phrase(
    "it has more cells than the header, as when a separator in a cell is not quoted",
    "单元格比表头多，可能是单元格里的分隔符没有加引号",
)
TOO_LARGE = Phrase(
    "The amounts are too large to add up exactly. Check the quantity and price columns, or name them with --column.",
    "金额过大，无法精确求和。请检查数量列和单价列，或用 --column 指定。",
)

GIVEN_TWICE = Phrase("{file} was given twice and read once.", "{file} 重复给出，只读取了一次。")
SAME_CONTENT = Phrase(
    "{file} has the same content as another file ({count:,} such in all). Each is counted.",
    "{file} 与另一个文件内容相同（共 {count:,} 个这样的文件），均已计入。",
)
READ_AS = Phrase(
    "{file} was read as {encoding}. If names look wrong, give its encoding with --encoding.",
    "{file} 按 {encoding} 编码读取。如果名称显示为乱码，请用 --encoding 指明编码。",
)
NOT_READ = Phrase("Not read from the folder: {files}.", "文件夹中未读取：{files}。")
SHEET_NOT_READ = Phrase(
    "{file} was not read: it is hidden, or lacks the columns of the other sheets. To read it, use --sheet.",
    "未读取 {file}：它被隐藏，或缺少其他工作表具有的列。如需读取，请用 --sheet。",
)
LEFT_OUT = {
    "total": Phrase("Rows of totals, left out: {count:,}.", "未计入的合计行：{count:,} 行。"),
    "header": Phrase("Repeated header rows, left out: {count:,}.", "未计入的重复表头：{count:,} 行。"),
    "remark": Phrase("Rows with a remark and no figures, left out: {count:,}.", "未计入的纯文字说明行：{count:,} 行。"),
    "currency": Phrase("Rows in other currencies, left out: {count:,}.", "未计入的其他币种记录：{count:,} 行。"),
    "bad": Phrase(
        "Unreadable rows, left out by --skip-bad-rows: {count:,}.",
        "按 --skip-bad-rows 跳过的无法读取的行：{count:,} 行。",
    ),
}
NOT_SOLD = {
    "unpaid": Phrase(
        "Rows of unpaid or failed orders, left out: {count:,}{statuses}.",
        "未计入的未付款或支付失败记录：{count:,} 行{statuses}。",
    ),
    "cancelled": Phrase(
        "Rows of cancelled orders, left out: {count:,}{statuses}.", "未计入的已取消订单记录：{count:,} 行{statuses}。"
    ),
}
READ_AS_EXPORT = Phrase(
    "{file} was read as an export of {platform}, with {used}. {caveat}",
    "{file} 按 {platform} 的导出文件读取，所用的列：{used}。{caveat}",
)
READ_WITH = Phrase("{file} was read with {used}.", "读取 {file} 所用的列：{used}。")
REFUNDS_READ = Phrase(
    "A refund counts on its order's day, less its share of the tax. A refund of part of an order with several items "
    "belongs to no product.",
    "退款计入原订单的日期，不含其中的税费。多商品订单的部分退款不计入任何商品。",
)
UNDATED = Phrase(
    "Rows with no date: {count:,}. They count in the total, and in no day or period.",
    "没有日期的行：{count:,} 行。它们计入总额，但不属于任何日期或周期。",
)
NO_COLUMN = Phrase("No {role} column was found in {file}.", "{file} 里没有{role}列。")
DATES_READ_AS = Phrase("Dates were read in the order {order}.", "日期按 {order} 的顺序读取。")
FICTIONAL = Phrase(
    "This is the bundled sample. Its shop and figures are fictional.", "这是内置示例，其中的商店和数据均为虚构。"
)

UNUSED_STATUS = Phrase(
    'Warning: column "{column}" of {file} looks like a status and was not used, so unpaid or cancelled rows may be '
    'counted. Use it with --column status="{column}", or dismiss it with --ignore "{column}".',
    "注意：{file} 的“{column}”列像是订单状态，但未被使用，未付款或已取消的记录可能已计入。"
    '请用 --column status="{column}" 启用，或用 --ignore "{column}" 忽略。',
)
UNUSED_PAID_AT = Phrase(
    'Warning: column "{column}" of {file} looks like a time of payment and was not used. Leave out the rows without '
    'one with --column paid_at="{column}", or dismiss it with --ignore "{column}".',
    "注意：{file} 的“{column}”列像是付款时间，但未被使用。"
    '请用 --column paid_at="{column}" 排除该列为空的记录，或用 --ignore "{column}" 忽略。',
)
UNUSED_REFUND = Phrase(
    'Warning: column "{column}" of {file} looks like refunds, which were not taken off. Use --column refund="{column}" '
    'for amounts, --column status="{column}" for words, or dismiss it with --ignore "{column}".',
    '注意：{file} 的“{column}”列像是退款，但未从销售额中扣除。金额请用 --column refund="{column}"，'
    '文字请用 --column status="{column}"，或用 --ignore "{column}" 忽略。',
)
UNUSED_DISCOUNT = Phrase(
    'Warning: column "{column}" of {file} looks like discounts, which were not taken off. Use --column '
    'discount="{column}" for amounts, --column discount_percent="{column}" for rates, or --ignore "{column}" if the '
    "prices are already after them.",
    '注意：{file} 的“{column}”列像是折扣，但未从销售额中扣除。金额请用 --column discount="{column}"，'
    '减免比例请用 --column discount_percent="{column}"；如果价格已是折后价，请用 --ignore "{column}"。',
)
UNUSED_CURRENCY = Phrase(
    'Warning: column "{column}" of {file} looks like a currency and was not used, so currencies may have been added '
    'up. Use it with --column currency="{column}", or dismiss it with --ignore "{column}".',
    "注意：{file} 的“{column}”列像是币种，但未被使用，不同币种可能被直接相加。"
    '请用 --column currency="{column}" 启用，或用 --ignore "{column}" 忽略。',
)
UNKNOWN_STATUS = Phrase(
    'Warning: rows whose status in column "{column}" is not known were counted as paid: {count:,} ({statuses}). Say '
    'what each means, as with --status "{first}=paid", or unpaid, cancelled, refunded, or credit for a row that is '
    "itself a refund.",
    "注意：“{column}”列中有 {count:,} 行的状态无法识别（{statuses}），已按已付款计入。"
    '请说明其含义，例如 --status "{first}=paid"，也可以是 unpaid、cancelled、refunded，'
    "或 credit（该行本身是退款）。",
)
REPEATED = Phrase(
    'Warning: column "{column}" of {file} is the same on all the rows of an order, so it was counted once for each '
    'order. Confirm that with --column order_{key}="{column}", or count each row with --column {key}="{column}".',
    "注意：{file} 的“{column}”列在同一订单的各行都相同，因此每个订单只计一次。"
    '请用 --column order_{key}="{column}" 确认，或用 --column {key}="{column}" 逐行计入。',
)
REFUND_UNSTATED = Phrase(
    "Warning: some orders are partly refunded, and were counted in full. Name the amounts with --column refund=NAME.",
    "注意：有些订单已部分退款，但按全额计入。请用 --column refund=列名 指定退款金额列。",
)
REFUNDED_TWICE = Phrase(
    "Warning: there are negative rows as well as orders marked as refunded or cancelled. If both stand for the same "
    "money, it was taken off twice: leave the marks out with --ignore NAME.",
    "注意：文件中既有负数记录，也有标记为退款或取消的订单。如果两者是同一笔钱，就被重复扣除了，"
    "请用 --ignore 列名 忽略标记。",
)
TWO_PLATFORMS = Phrase(
    "Warning: exports of {platforms} were added up. A sale that is in two of them counts twice.",
    "注意：已合并 {platforms} 的导出文件。同一笔销售如果出现在两处，会被重复计入。",
)
OVERLAP = Phrase(
    "Warning: orders that are in more than one file were counted in each: {count:,}, such as {order}. Export periods "
    "that do not overlap.",
    "注意：有 {count:,} 个订单（如 {order}）出现在多个文件中，已重复计入。请导出互不重叠的时间段。",
)

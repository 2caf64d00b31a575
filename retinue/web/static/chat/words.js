import { phrases } from "../common/language.js";

export const say = phrases({
  title: ["Support", "在线客服"],
  withAssistant: ["Automated assistant", "智能助手为您服务"],
  withStaff: [(by) => `${by} is helping you`, (by) => `${by} 正在为您服务`],
  hello: ["Hello! How can we help?", "您好！有什么可以帮您？"],
  helloDesk: ["Ask about an order, a refund or anything else.", "订单、物流、退款等问题都可以问我。"],
  helloGuest: ["Ask us anything. To see your orders, sign in on our site.", "欢迎咨询。查询订单请先在本店网站登录。"],
  suggestions: [
    ["Where is my order?", "What is your return policy?", "Talk to a person"],
    ["我的订单到哪里了？", "退货政策是什么？", "转人工"],
  ],
  you: ["You", "您"],
  conversation: ["Conversation", "对话"],
  message: ["Write a message…", "输入消息…"],
  send: ["Send", "发送"],
  newConversation: ["New conversation", "新对话"],
  close: ["Close the chat", "关闭对话"],
  choices: ["Choices", "选项"],
  confirmThis: ["Please confirm", "请您确认"],
  confirm: ["Confirm", "确认"],
  decline: ["Decline", "取消"],
  inReview: ["Waiting for our staff. The answer will appear here.", "正在等待工作人员审核，结果会显示在这里。"],
  elsewhere: ["There is a new message in another conversation.", "另一段对话里有新消息。"],
  open: ["Open it", "查看"],
  retry: ["Try again", "重试"],
  reconnecting: ["Reconnecting…", "正在重新连接…"],
  thinking: ["Thinking…", "正在思考…"],
  working: ["Working on it…", "正在处理…"],
  unanswered: ["That message got no answer. Please send it again.", "这条消息没有得到回复，请再发一次。"],
  tooLong: [
    (limit) => `That is too long. A message can have ${limit.toLocaleString()} characters.`,
    (limit) => `消息太长了，最多 ${limit.toLocaleString()} 个字。`,
  ],
});

export const activities = phrases({
  order_agent: ["Looking up your order…", "正在查询订单…"],
  lookup_order: ["Looking up your order…", "正在查询订单…"],
  find_order: ["Finding your order…", "正在查找订单…"],
  logistics_agent: ["Tracking your parcel…", "正在查询物流…"],
  track_order: ["Tracking your parcel…", "正在查询物流…"],
  refund_agent: ["Checking what we can do…", "正在核对售后规则…"],
  request_refund: ["Working out your refund…", "正在处理退款…"],
  change_agent: ["Preparing the change…", "正在准备修改…"],
  complaint_agent: ["Telling our staff…", "正在联系工作人员…"],
  aftersales_agent: ["Checking your history…", "正在查询售后记录…"],
  help_agent: ["Reading our help pages…", "正在查阅帮助页面…"],
  search_help: ["Reading our help pages…", "正在查阅帮助页面…"],
});

export const failures = phrases({
  rate_limit: ["That is a lot of messages. Please wait a minute.", "消息发得太快了，请稍等一分钟。"],
  daily_limit: ["This chat has reached its limit for today.", "今天的对话次数已达上限。"],
  unauthorized: ["Your sign-in has ended. Please sign in on our site again.", "登录已失效，请在本店网站重新登录。"],
  no_guests: ["Please sign in on our site to chat.", "请先在本店网站登录。"],
  not_waiting: ["That request was already settled.", "该请求已经处理过了。"],
  other: ["Sorry, we could not answer that.", "抱歉，暂时无法回复。"],
});
